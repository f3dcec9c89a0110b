"""A second step for local accounts: codes from an authenticator app (RFC 6238), and one-time recovery codes."""

import base64
import hmac
import secrets
from datetime import datetime

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.conf import settings
from django.db import transaction
from django.utils.crypto import get_random_string, salted_hmac

from ..core.access import require_admin
from ..core.locks import lock_person
from ..core.receipts import Actor, append
from ..domain.errors import Conflict, Invalid
from ..models import Person, ReceiptKind
from ..notifications.events import Event
from ..notifications.notify import notify_and_email
from . import lockout
from .people import tell_admins, token_hash

_STEP_SECONDS = 30
_RECOVERY_CODES = 10
_UNMISTAKABLE = "abcdefghjkmnpqrstuvwxyz23456789"


def _cipher() -> MultiFernet:
    keys = (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)
    derived = (salted_hmac("merehaven.totp", "", secret=key, algorithm="sha256").digest() for key in keys)
    return MultiFernet([Fernet(base64.urlsafe_b64encode(key)) for key in derived])


class Secret:
    """The key that an authenticator app and the server share. `sealed` is the only form that may be stored."""

    def __init__(self, sealed: str = "") -> None:
        try:
            key = _cipher().decrypt(sealed) if sealed else secrets.token_bytes(20)
        except InvalidToken:
            raise Conflict(
                "The server’s secret key has changed, so your app’s codes cannot be checked. "
                "Use a recovery code, or ask an admin to remove your authenticator."
            ) from None
        self.sealed = _cipher().encrypt(key).decode()
        self.text = base64.b32encode(key).decode()
        self._totp = TOTP(key, 6, SHA1(), _STEP_SECONDS)

    def address(self, person: Person) -> str:
        return self._totp.get_provisioning_uri(person.username, "Merehaven")

    def step_of(self, code: str, now: datetime) -> int:
        """The time step whose code this is, allowing the app's clock one step either way. 0 if none."""
        present = int(now.timestamp()) // _STEP_SECONDS
        typed = _as_typed(code).encode()
        steps = (present + 1, present, present - 1)
        return next((s for s in steps if hmac.compare_digest(self._totp.generate(s * _STEP_SECONDS), typed)), 0)


def unreadable_authenticators() -> list[str]:
    """The names of those whose secret was sealed under a secret key that is no longer given."""
    names = []
    for name, sealed in (
        Person.objects.filter(is_active=True).exclude(totp_secret="").values_list("username", "totp_secret")
    ):
        try:
            Secret(sealed)
        except Conflict:
            names.append(name)
    return names


def _as_typed(code: str) -> str:
    return "".join(code.replace("-", "").lower().split())


def turn_on(*, secret: Secret, code: str, by: Person, now: datetime) -> list[str]:
    """Add an authenticator and end other logins. Returns the recovery codes, which are never stored."""
    if not (step := secret.step_of(code, now)):
        raise Invalid.at("code", "That is not the code for this key. Check that your phone’s clock is right.")
    codes = ["-".join(get_random_string(4, _UNMISTAKABLE) for _ in range(4)) for _ in range(_RECOVERY_CODES)]
    with transaction.atomic():
        stored = lock_person(by.pk)
        if stored.totp_secret or not stored.has_password:
            raise Conflict("This account has an authenticator already, or cannot have one.")
        by.totp_secret = secret.sealed
        by.totp_step = step
        by.logins_ended = stored.logins_ended + 1
        by.recovery_hashes = [token_hash(_as_typed(code)) for code in codes]
        by.save(update_fields=["totp_secret", "totp_step", "recovery_hashes", "logins_ended"])
        details = {"change": "authenticator_added", "person": by.pk}
        append(ReceiptKind.ACCESS, f"{by} added an authenticator", details, by=by, at=now)
    return codes


def check_code(person: Person, code: str, *, now: datetime) -> None:
    """Refuse a code that is wrong or has been used."""
    if not lockout.guess(person, lambda: _use(person, code, now), now=now):
        raise Invalid.at("code", "That code is wrong, or has been used. Wait for the next one.")


def _use(person: Person, code: str, now: datetime) -> bool:
    with transaction.atomic():
        stored = lock_person(person.pk)
        if (hashed := token_hash(_as_typed(code))) in stored.recovery_hashes:
            stored.recovery_hashes.remove(hashed)
            details = {"change": "recovery_code_used", "person": person.pk, "left": len(stored.recovery_hashes)}
            append(ReceiptKind.ACCESS, f"{person} used a recovery code", details, by=person, at=now)
        else:
            secret = Secret(stored.totp_secret)
            if (step := secret.step_of(code, now)) <= stored.totp_step:
                return False
            stored.totp_step = step
            stored.totp_secret = secret.sealed  # Now under the newest secret key.
        stored.save(update_fields=["recovery_hashes", "totp_step", "totp_secret"])
    return True


def turn_off(*, code: str, by: Person, now: datetime) -> None:
    check_code(by, code, now=now)
    _remove(by, by=by, now=now)


def remove_authenticator(person: Person, *, by: Actor, now: datetime) -> bool:
    """Remove someone's authenticator, as when they have lost their phone. Returns whether they had one."""
    require_admin(by)
    return _remove(person, by=by, now=now)


def _remove(person: Person, *, by: Actor, now: datetime) -> bool:
    with transaction.atomic():
        stored = lock_person(person.pk)
        if not stored.totp_secret:
            return False
        person.totp_secret = ""
        person.recovery_hashes = []
        person.logins_ended = stored.logins_ended + 1
        person.save(update_fields=["totp_secret", "recovery_hashes", "logins_ended"])
        details = {"change": "authenticator_removed", "person": person.pk}
        append(ReceiptKind.ACCESS, f"Removed the authenticator of {person}", details, by=by, at=now)
        tell_admins(person, f"{by} removed the authenticator of {person}.", by=by, now=now)
        if by != person:
            who = by if isinstance(by, Person) else "An operator"
            notify_and_email(
                [stored], Event.CONTROL_CHANGED, f"{who} removed your authenticator.", path="/account/", now=now
            )
    return True
