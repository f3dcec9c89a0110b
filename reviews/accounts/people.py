"""Accounts and their tokens."""

import hashlib
import re
import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F

from ..core.access import get_visible, require_admin
from ..core.receipts import Actor, append
from ..core.responsibility import admins_besides
from ..domain.errors import Invalid, NotAllowed
from ..domain.roles import Role
from ..domain.values import JsonObject
from ..models import AccountRequest, Agent, Person, ReceiptKind, Team, Token
from ..notifications.events import Event
from ..notifications.notify import announce, notify_and_email
from ..queue.manage_work import return_work
from . import lockout
from .account_requests import withdraw_all

MAX_TOKEN_DAYS = 3650
# Other operations change these, perhaps since the caller read the account.
_NOT_EDITED = (
    "has_been_admin",
    "is_away",
    "last_login",
    "link_issued_at",
    "link_issued_by_id",
    "logins_ended",
    "password",
    "recovery_hashes",
    "totp_secret",
    "totp_step",
)


def as_account_name(text: str) -> str:
    """Put a hyphen for what a name cannot have, as in "sean.o'brien" or "BANK\\dana"."""
    return re.sub(r"[^\w.@+-]+", "-", text)[:150]


def describe_account(person: Person) -> JsonObject:
    teams = sorted(person.teams.values_list("name", flat=True))
    described: JsonObject = {
        "name": person.username,
        "role": person.role,
        "email": person.email,
        "teams": teams,
        "active": person.is_active,
    }
    if person.display_name:
        described["display_name"] = person.display_name
    if person.is_sso:
        described["sso"] = person.sso_subject or True
    if agents := sorted(person.granted_agents.values_list("name", flat=True)):
        described["agents"] = agents
    return described


def check_own_change(person: Person, *, role: str, teams: Sequence[Team], is_active: bool, by: Actor) -> None:
    """Refuse a change by which someone would widen their own authority, or lock themselves out."""
    if isinstance(by, Person) and by.pk == person.pk:
        stored = Person.objects.get(pk=by.pk)
        if role != stored.role or not is_active or not {team.pk for team in teams} <= set(stored.team_ids):
            raise NotAllowed("You cannot change your own role, join a team or deactivate yourself. Ask another admin.")


def save_account(
    person: Person,
    *,
    teams: Sequence[Team],
    agents: Sequence[Agent] | None = None,
    password: str | None = None,
    by: Actor,
    now: datetime,
) -> Person:
    """Store a new or changed account. `agents` are those granted to a service, and None leaves them as they are.

    The admin's pages go through `account_changes`, which first holds back whatever takes two admins.
    """
    require_admin(by)
    check_own_change(person, role=person.role, teams=teams, is_active=person.is_active, by=by)
    if password and isinstance(by, Person):
        raise NotAllowed("An admin cannot set a password. Issue a password link instead.")
    if person.is_sso and (password or person.role == Role.SERVICE):
        raise Invalid(f"{person} uses single sign-on, so cannot have a password or be a service.")
    with transaction.atomic():
        stored = Person.objects.select_for_update(no_key=True).filter(pk=person.pk).first()
        before = describe_account(stored) if stored else None
        for name in _NOT_EDITED if stored else ():
            setattr(person, name, getattr(stored, name))
        _set_credentials(person, password, is_new=not stored)
        person.has_been_admin = person.has_been_admin or person.is_staff
        try:
            person.full_clean()
        except ValidationError as error:
            raise Invalid(f"“{person.username}”: {' '.join(error.messages)}") from None
        person.save()
        person.teams.set(teams)
        _grant(person, agents)
        if stored:
            _follow_up(stored, person, by, now)
        if password:
            lockout.lift_lock(person, by=by, now=now)
        if person.is_staff and not (stored and stored.is_staff):
            tell_admins(person, f"{by} made {person} an admin.", by=by, now=now)
        after = describe_account(person)
        if after != before or password:
            summary = f"{'Changed' if before else 'Created'} the account {person}"
            details = {"person": person.pk, "before": before, "after": after, "password_set": bool(password)}
            append(ReceiptKind.ACCESS, summary, details, by=by, at=now)
        if before and after != before:
            return_work([Person.objects.get(pk=person.pk)], by=by, now=now)
    return person


def _grant(person: Person, agents: Sequence[Agent] | None) -> None:
    if person.role != Role.SERVICE:
        person.granted_agents.clear()
    elif agents is not None:
        person.granted_agents.set(agents)


def _follow_up(before: Person, person: Person, by: Actor, now: datetime) -> None:
    """End whatever depended on the account as it was, and tell its owner of a new way into it."""
    if before.role != person.role:  # Whoever held a service's token must not become a person.
        person.tokens.filter(revoked_at=None).update(revoked_at=now)
    if before.is_active and not person.is_active:
        end_access(person, now=now)
    if (before.role, before.is_active, before.email) != (person.role, person.is_active, person.email):
        withdraw_all(AccountRequest.objects.filter(person=person), by=by, now=now)
        # An invitation was to the account as it was, so it ends.
        if before.has_password and not before.has_usable_password():
            Person.objects.filter(pk=person.pk).update(password=make_password(None), link_issued_at=None)
    if before.is_staff and not person.is_staff:
        withdraw_all(AccountRequest.objects.filter(requested_by=person), by=by, now=now)
    was_in_use = before.has_usable_password() or before.last_login  # A mistyped invitation's address is a stranger's.
    if before.email != person.email and isinstance(by, Person) and person.has_password and was_in_use:
        text = f"{by} changed the email address of the account {person}, to which its password links go."
        notify_and_email([before], Event.CONTROL_CHANGED, text, path="/account/", now=now)


def _set_credentials(person: Person, password: str | None, *, is_new: bool) -> None:
    has_none = person.is_sso or person.role == Role.SERVICE
    if has_none:
        person.totp_secret = ""
        person.recovery_hashes = []
    if password or is_new or (has_none and person.has_usable_password()):
        person.set_password(None if has_none else password)


def end_access(person: Person, *, now: datetime) -> None:
    """End a person's logins and tokens for good: making the account active again brings none back."""
    Person.objects.filter(pk=person.pk).update(logins_ended=F("logins_ended") + 1)
    person.tokens.filter(revoked_at=None).update(revoked_at=now)


def unlock(person: Person, *, by: Actor, now: datetime) -> bool:
    """End a lock-out. Returns whether there was one."""
    require_admin(by)
    if by == person:  # It would buy more guesses at their own code.
        raise NotAllowed("You cannot unlock yourself. Ask another admin.")
    with transaction.atomic():
        was_locked = lockout.is_locked(person, now=now)
        lockout.lift_lock(person, by=by, now=now)
    return was_locked


def tell_admins(about: Person, text: str, *, by: Actor, now: datetime) -> None:
    """Tell the other admins of a change that one of them made to an admin's account."""
    if about.role == Role.ADMIN and isinstance(by, Person) and by != about:
        announce(Event.CONTROL_CHANGED, text, about="/admin/reviews/person/", people=admins_besides(by.pk), now=now)


def change_password(*, password: str, by: Person, now: datetime) -> None:
    with transaction.atomic():
        store_password(by, password, summary=f"{by} changed their password", now=now)


def store_password(person: Person, password: str, *, summary: str, now: datetime) -> None:
    """Set a password, ending other logins. It ends a lock-out too, unless that would buy more guesses at a code."""
    if not person.totp_secret:
        lockout.lift_lock(person, by=person, now=now)
    person.set_password(password)
    person.save(update_fields=["password"])
    append(ReceiptKind.ACCESS, summary, {"person": person.pk, "password_set": True}, by=person, at=now)


def token_hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def issue_token(
    *, person: Person, days: int | None = None, agents: Sequence[Agent] = (), by: Actor, now: datetime
) -> str:
    """Make a token and return its secret, which is never stored. Given agents, it works for those alone."""
    require_admin(by)
    if isinstance(by, Person) and person.role != Role.SERVICE:
        raise NotAllowed(
            "An admin can issue tokens only to services: with a person’s token they could act as that person."
        )
    if not person.is_active:
        raise Invalid(f"The account {person} is deactivated.")
    days = settings.MEREHAVEN_TOKEN_DAYS if days is None else days
    if not 1 <= days <= MAX_TOKEN_DAYS:
        raise Invalid(f"A token can last from 1 to {MAX_TOKEN_DAYS:,} days.")
    if agents and person.role != Role.SERVICE:
        raise Invalid("Only a service’s token can be limited to agents. A person’s teams limit theirs.")
    secret = "mh_" + secrets.token_urlsafe(32)
    with transaction.atomic():
        token = Token.objects.create(
            person=person,
            hash=token_hash(secret),
            hint=secret[:9],
            only_agents=sorted({agent.name for agent in agents}),
            created_at=now,
            expires_at=now + timedelta(days=days),
        )
        details = {"person": person.pk, "token": token.pk, "expires_at": token.expires_at, "agents": token.only_agents}
        append(ReceiptKind.ACCESS, f"Issued a token to {person}", details, by=by, at=now)
    return secret


def revoke_token(*, token_id: UUID, by: Actor, now: datetime) -> None:
    require_admin(by)
    with transaction.atomic():
        token = get_visible(Token.objects.select_for_update(no_key=True), token_id)
        if token.revoked_at is None:
            token.revoked_at = now
            token.save(update_fields=["revoked_at"])
            details = {"person": token.person_id, "token": token.pk}
            append(ReceiptKind.ACCESS, f"Revoked a token of {token.person}", details, by=by, at=now)
