"""Who is let in: by password, by an identity provider's word, or as the first admin."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from django.conf import settings
from django.contrib.auth import authenticate
from django.core import signing
from django.db import transaction

from ..core.locks import lock_new_accounts, lock_person
from ..core.receipts import append
from ..domain.errors import Conflict, Invalid, NotAllowed
from ..domain.roles import Role
from ..domain.words import shorten
from ..models import GENERAL, ActorType, Dispatch, Person, ReceiptKind
from ..notifications.notify import queue_message
from ..notifications.outbound import PASSWORD_RESET
from . import lockout, rate_limits
from .groups import Grant, Identity, granted
from .password_links import invitation_ends_at
from .people import as_account_name, end_access, save_account
from .teams import ensure_team

_FIRST_ADMIN = "merehaven.first-admin"
_FIRST_ADMIN_LINK_LASTS = timedelta(days=1)
_RESETS_AN_HOUR = 3


def check_password(*, name: str, password: str, now: datetime) -> Person:
    """Find the account with this name and password. A wrong name takes as long, and gets the same answer."""
    person = Person.objects.filter(username__iexact=name).first()
    matched: list[Person] = []

    def is_right() -> bool:
        # The account as it was when its password was checked, so that a change meanwhile ends this login too.
        if found := authenticate(username=name, password=password):
            matched.append(found)
        return bool(matched)

    if lockout.guess(person or name, is_right, now=now):
        return matched[0]
    raise Invalid("That name and password do not match an active account.")


def ask_for_reset(*, name_or_email: str, now: datetime) -> None:
    """Email a password link, without revealing whether there is such an account."""
    if not settings.MEREHAVEN_SENDS_EMAIL:
        return
    rows = Person.objects.filter(is_active=True).exclude(email="")
    found = rows.filter(username__iexact=name_or_email) | rows.filter(email__iexact=name_or_email)
    for person in found:
        tries = rate_limits.count(f"resets {person.pk}", window=timedelta(hours=1), now=now).count
        if person.has_password and tries <= _RESETS_AN_HOUR:
            when = "before your invitation runs out" if invitation_ends_at(person, now=now) else "within an hour"
            text = f"Choose a new password for {person} {when}. If you did not ask to, ignore this."
            with transaction.atomic():
                queue_message(
                    Dispatch(person=person, event=PASSWORD_RESET, text=text, path="/", created_at=now), now=now
                )


def admit(identity: Identity, *, grants: Mapping[str, Grant], now: datetime) -> Person:
    """Sign someone in by single sign-on. Their groups replace their role and teams, or else end their access."""
    try:
        role, team_names = granted(identity.groups, grants)
    except NotAllowed as refusal:
        _shut_out(identity, str(refusal), now)
        raise
    with transaction.atomic():
        lock_new_accounts()
        person = _account_for(identity)
        if not person.is_active:
            raise NotAllowed("Your account in Merehaven has been deactivated. Ask an admin.")
        person.role = role
        person.email = identity.email
        person.is_sso = True
        person.sso_subject = identity.subject
        teams = [ensure_team(name, by=ActorType.SYSTEM, now=now) for name in team_names]
        save_account(person, teams=teams, by=ActorType.SYSTEM, now=now)
    return Person.objects.get(pk=person.pk)


def _account_for(identity: Identity) -> Person:
    if known := Person.objects.filter(sso_subject=identity.subject).first():
        return lock_person(known.pk)
    name = as_account_name(identity.name)
    namesake = Person.objects.filter(username__iexact=name).first()
    # A name is not proof: at some providers people choose their own.
    if namesake and (namesake.sso_subject or not namesake.is_sso):
        raise Conflict(
            f"Another account here is called {shorten(name, 60)}. If it is yours, an operator can move it "
            "to single sign-on with: merehaven user NAME --sso"
        )
    return lock_person(namesake.pk) if namesake else Person(username=name)


def _shut_out(identity: Identity, cause: str, now: datetime) -> None:
    with transaction.atomic():
        if known := Person.objects.filter(sso_subject=identity.subject).first():
            person = lock_person(known.pk)
            person.email = ""  # Or their role would go on bringing them notices. The next sign-in gives it again.
            save_account(person, teams=[], by=ActorType.SYSTEM, now=now)
            end_access(person, now=now)
            details = {"change": "shut_out", "person": person.pk, "cause": cause}
            append(ReceiptKind.ACCESS, f"Ended the logins and tokens of {person}", details, by=ActorType.SYSTEM, at=now)


def needs_first_admin() -> bool:
    grants = settings.MEREHAVEN_OIDC.grants.values() if settings.MEREHAVEN_OIDC else ()
    return not (any(grant.role == Role.ADMIN for grant in grants) or Person.objects.filter(role=Role.ADMIN).exists())


def first_admin_key() -> str:
    return signing.dumps("", salt=_FIRST_ADMIN)


def require_first_admin_key(key: str) -> None:
    if not needs_first_admin():
        raise Conflict("There is an admin already, so this link no longer works. Sign in instead.")
    try:
        signing.loads(key, salt=_FIRST_ADMIN, max_age=_FIRST_ADMIN_LINK_LASTS)
    except signing.BadSignature:
        raise NotAllowed("This link is wrong, or over a day old. Start Merehaven again for a new one.") from None


def make_first_admin(*, key: str, name: str, email: str, password: str, now: datetime) -> Person:
    """Create the first admin. The key shows that they can read what the server prints."""
    with transaction.atomic():
        lock_new_accounts()
        require_first_admin_key(key)
        teams = [ensure_team(GENERAL, by=ActorType.OPERATOR, now=now)]
        person = Person(username=name, email=email, role=Role.ADMIN)
        return save_account(person, teams=teams, password=password, by=ActorType.OPERATOR, now=now)
