"""Single-use links with which someone chooses their password. No admin ever types or learns one.

The link of someone who has never had a password is their invitation.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.core import signing
from django.db import transaction

from ..core.access import require
from ..core.locks import lock_person
from ..core.receipts import append
from ..domain.errors import NotAllowed
from ..domain.roles import ADMINS
from ..models import Dispatch, Notification, Person, ReceiptKind
from ..models.notification import Topic
from ..notifications.events import Event
from ..notifications.notify import notify_and_email, queue_message
from ..notifications.outbound import PASSWORD_RESET, RESET_KEYS, ResetKeys
from .people import store_password

LINK_LASTS = timedelta(days=3)


@dataclass(frozen=True)
class IssuedLink:
    person: Person
    url: str
    """Empty if it went to the owner by email, in which case no admin sees it."""


class _InvitationKeys(ResetKeys):
    """Checks the key in an emailed invitation, which is made as a reset's is, but lasts for days."""

    def _now(self) -> datetime:
        return super()._now() - LINK_LASTS


def is_invited(person: Person) -> bool:
    """Whether the account is waiting for its owner to choose their first password."""
    return person.is_active and person.has_password and not (person.has_usable_password() or person.last_login)


def invitation_ends_at(person: Person, *, now: datetime) -> datetime | None:
    """When the person's invitation runs out. None if they have none that still works."""
    issuer = person.link_issued_by
    if not (is_invited(person) and person.link_issued_at and issuer and issuer.is_staff):
        return None
    ends_at = person.link_issued_at + LINK_LASTS
    return ends_at if now < ends_at else None


def issue_link(person: Person, *, by: Person, now: datetime) -> IssuedLink:
    """Make a link and tell the account's owner. Call it with the person locked."""
    is_emailed = bool(person.email and settings.MEREHAVEN_SENDS_EMAIL)
    person.link_issued_by = by
    person.link_issued_at = now
    person.save(update_fields=["link_issued_by", "link_issued_at"])
    if is_invited(person):  # An emailed key depends on this random value, so a new one ends earlier invitations.
        person.set_unusable_password()
        person.save(update_fields=["password"])
    details = {"change": "password_link", "person": person.pk, "emailed": is_emailed}
    append(ReceiptKind.ACCESS, f"Issued a password link for {person}", details, by=by, at=now)
    if person.has_usable_password():
        text = f"{by} issued a link that sets a new password for your account."
        Notification.objects.create(person=person, text=text, path="/account/", topic=Topic.NEWS, created_at=now)
    if not is_emailed:
        key = _signer(person).sign("link")
        return IssuedLink(person, f"{settings.MEREHAVEN_URL}/sign-in/reset/{person.pk}/{key}/")
    text = _email_text(person, by)
    queue_message(Dispatch(person=person, event=PASSWORD_RESET, text=text, path="/", created_at=now), now=now)
    return IssuedLink(person, "")


def _email_text(person: Person, by: Person) -> str:
    afterwards = "After that, choose “Forgotten your password?” on the sign-in page."
    if is_invited(person):
        return (
            f"{by} invites you to Merehaven, where people review what AI agents want to do. "
            f"Choose a password for your account, {person}. The link works once, for {LINK_LASTS.days} days. "
            f"{afterwards}"
        )
    return (
        f"{by} asks you to choose a password for the account {person}. The link works once, for an hour. {afterwards}"
    )


def issue_first_link(*, person_id: UUID, by: Person, now: datetime) -> IssuedLink | None:
    """Issue the link for an account that has just been made, if it is active and signs in with a password."""
    require(by, ADMINS)
    with transaction.atomic():
        person = lock_person(person_id)
        is_new = not (person.has_usable_password() or person.link_issued_at)
        return issue_link(person, by=by, now=now) if is_new and person.is_active and person.has_password else None


def _signer(person: Person) -> signing.TimestampSigner:
    """The signer of a link that an admin passes on. A change to any field named here ends the link."""
    times = [at and at.timestamp() for at in (person.link_issued_at, person.last_login)]
    state = [person.pk, person.password, person.role, person.email, person.logins_ended, times]
    return signing.TimestampSigner(salt=f"merehaven.password-link {state}", sep=".")


def _is_from_an_admin(person: Person, key: str) -> bool:
    """Whether an admin was shown this link. It works only while they are one, since they may have kept it."""
    if not (person.link_issued_by and person.link_issued_by.is_staff):
        return False
    try:
        _signer(person).unsign(key, max_age=LINK_LASTS)
    except signing.BadSignature:
        return False
    return True


def _is_from_an_email(person: Person, key: str, now: datetime) -> bool:
    keys = _InvitationKeys() if invitation_ends_at(person, now=now) else RESET_KEYS
    return keys.check_token(person, key)


def require_working_link(person: Person | None, key: str, *, now: datetime) -> Person:
    can_have_one = person and person.is_active and person.has_password
    if person and can_have_one and (_is_from_an_admin(person, key) or _is_from_an_email(person, key, now)):
        return person
    raise NotAllowed("This link has been used or replaced, or is too old. Ask for another.")


def use_link(*, person: Person, key: str, password: str, now: datetime) -> None:
    """Set the password, which ends the link and the account's logins."""
    with transaction.atomic():
        person = require_working_link(lock_person(person.pk), key, now=now)
        if not _is_from_an_admin(person, key):
            done = "accepted their invitation" if is_invited(person) else "reset their password"
            store_password(person, password, summary=f"{person} {done}", now=now)
            return
        summary = f"The password of {person} was set through a link from {person.link_issued_by}"
        if person.has_usable_password():
            notify_and_email([person], Event.CONTROL_CHANGED, f"{summary}.", path="/account/", now=now)
        store_password(person, password, summary=summary, now=now)
