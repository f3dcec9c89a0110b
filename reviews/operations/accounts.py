"""Accounts and their tokens."""

import hashlib
import secrets
from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction

from ..domain.errors import Invalid, NotAllowed
from ..domain.roles import ADMINS, Role
from ..domain.values import JsonObject
from ..ledger.append import Actor, append
from ..models import Event, Person, ReceiptKind, Team, Token
from ..queries.access import one, require
from .notify import announce
from .oversee import return_work


def require_admin(by: Actor) -> None:
    """Whoever can run commands on the machine has every authority already."""
    if isinstance(by, Person):
        require(by, ADMINS)


def describe_account(person: Person) -> JsonObject:
    teams = sorted(person.teams.values_list("name", flat=True))
    return {
        "name": person.username,
        "role": person.role,
        "email": person.email,
        "teams": teams,
        "active": person.is_active,
    }


def check_own_change(person: Person, *, role: str, teams: Sequence[Team], is_active: bool, by: Actor) -> None:
    """Nobody widens their own authority, or locks themselves out."""
    if isinstance(by, Person) and by.pk == person.pk:
        stored = Person.objects.get(pk=by.pk)
        if role != stored.role or not is_active or not {team.pk for team in teams} <= set(stored.team_ids):
            raise NotAllowed("You cannot change your own role, join a team or deactivate yourself. Ask another admin.")


def save_account(
    person: Person, *, teams: Sequence[Team], password: str | None = None, by: Actor, now: datetime
) -> Person:
    """Store a new or changed account."""
    require_admin(by)
    check_own_change(person, role=person.role, teams=teams, is_active=person.is_active, by=by)
    with transaction.atomic():
        stored = Person.objects.select_for_update(no_key=True).filter(pk=person.pk).first()
        before = describe_account(stored) if stored else None
        person.is_away = bool(stored and stored.is_away)
        if password or not stored or person.role == Role.SERVICE:
            person.set_password(None if person.role == Role.SERVICE else password)
        try:
            person.full_clean()
        except ValidationError as error:
            raise Invalid(f"“{person.username}”: {' '.join(error.messages)}") from None
        person.save()
        person.teams.set(teams)
        if stored and stored.role != person.role:  # Whoever held a service's token must not become a person.
            person.tokens.filter(revoked_at=None).update(revoked_at=now)
        if person.role == Role.ADMIN and (password or not stored or stored.role != Role.ADMIN):
            _tell_admins(person, by, now)
        after = describe_account(person)
        if after != before or password:
            summary = f"{'Changed' if before else 'Created'} the account {person}"
            details = {"person": person.pk, "before": before, "after": after, "password_set": bool(password)}
            append(ReceiptKind.ACCESS, summary, details, by=by, at=now)
            return_work([Person.objects.get(pk=person.pk)], by=by, now=now)
    return person


def _tell_admins(admin: Person, by: Actor, now: datetime) -> None:
    """Whoever knows another admin's password could stand in for the second person, so the others should know."""
    if isinstance(by, Person) and by != admin:
        others = Person.objects.filter(role=Role.ADMIN, is_active=True).exclude(pk=by.pk)
        text = f"{by} made {admin} an admin, or set their password."
        announce(Event.CONTROL_CHANGED, text, about="/admin/reviews/person/", people=others, now=now)


def change_password(*, password: str, by: Person, now: datetime) -> None:
    with transaction.atomic():
        by.set_password(password)
        by.save(update_fields=["password"])
        append(
            ReceiptKind.ACCESS,
            f"{by} changed their password",
            {"person": by.pk, "password_set": True},
            by=by,
            at=now,
        )


def token_hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def issue_token(*, person: Person, by: Actor, now: datetime) -> str:
    """The secret, which is never stored or shown again."""
    require_admin(by)
    if isinstance(by, Person) and person.role != Role.SERVICE:
        raise NotAllowed(
            "An admin can issue tokens only to services: with a person’s token they could act as that person."
        )
    if not person.is_active:
        raise Invalid(f"The account {person} is deactivated.")
    secret = "mh_" + secrets.token_urlsafe(32)
    with transaction.atomic():
        token = Token.objects.create(person=person, hash=token_hash(secret), hint=secret[:9], created_at=now)
        append(
            ReceiptKind.ACCESS,
            f"Issued a token to {person}",
            {"person": person.pk, "token": token.pk},
            by=by,
            at=now,
        )
    return secret


def revoke_token(*, token_id: UUID, by: Actor, now: datetime) -> None:
    require_admin(by)
    with transaction.atomic():
        token = one(Token.objects.select_for_update(no_key=True), token_id)
        if token.revoked_at is None:
            token.revoked_at = now
            token.save(update_fields=["revoked_at"])
            details = {"person": token.person_id, "token": token.pk}
            append(ReceiptKind.ACCESS, f"Revoked a token of {token.person}", details, by=by, at=now)
