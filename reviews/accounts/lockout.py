"""Locking an account after too many wrong passwords or codes. A name that no account has is locked just the same."""

import hashlib
import logging
import math
from collections.abc import Callable
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet

from ..core.receipts import Actor, append
from ..domain.errors import TooOften
from ..domain.words import counted
from ..models import ActorType, Person, ReceiptKind, Tally
from . import rate_limits

logger = logging.getLogger(__name__)


def _key(who: Person | str) -> str:
    # Hashed, because people type passwords into the wrong box.
    return f"guesses {who.pk if isinstance(who, Person) else hashlib.sha256(who.upper().encode()).hexdigest()}"


def _row(who: Person | str) -> QuerySet[Tally]:
    return Tally.objects.filter(key=_key(who))


def guess(who: Person | str, is_right: Callable[[], bool], *, now: datetime) -> bool:
    """Check a password or a code. The try is counted first, so guesses sent all at once get no extra tries."""
    most = settings.MEREHAVEN_LOCKOUT_TRIES
    window = timedelta(minutes=settings.MEREHAVEN_LOCKOUT_MINUTES)
    tally = rate_limits.count(_key(who), window=window, now=now)
    if tally.count <= most:
        if is_right():
            # Only this try is given back: a right password must not buy more guesses at the code.
            _row(who).update(count=F("count") - 1)
            return True
        if tally.count < most:
            return False
        tally.ends_at = now + window
        _lock(who, until=tally.ends_at, now=now)
    seconds = rate_limits.seconds_left(tally, now)
    raise TooOften(
        f"This account is locked after {counted(most, 'wrong attempt')}. "
        f"Try again in {counted(math.ceil(seconds / 60), 'minute')}, or ask an admin to unlock it.",
        seconds=seconds,
    )


def _lock(who: Person | str, *, until: datetime, now: datetime) -> None:
    with transaction.atomic():
        _row(who).update(ends_at=until)
        if isinstance(who, Person):
            logger.warning("An account was locked.", extra={"person_id": str(who.pk)})
            details = {"change": "locked", "person": who.pk, "until": until}
            append(ReceiptKind.ACCESS, f"Locked {who} after wrong attempts", details, by=ActorType.SYSTEM, at=now)


def is_locked(person: Person, *, now: datetime) -> bool:
    return _row(person).filter(count__gte=settings.MEREHAVEN_LOCKOUT_TRIES, ends_at__gt=now).exists()


def reset_count(person: Person) -> None:
    _row(person).delete()


def lift_lock(person: Person, *, by: Actor, now: datetime) -> None:
    """End a lock-out. The caller checks the authority, and holds the transaction."""
    if is_locked(person, now=now):
        append(ReceiptKind.ACCESS, f"Unlocked {person}", {"change": "unlocked", "person": person.pk}, by=by, at=now)
    reset_count(person)
