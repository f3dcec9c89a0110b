"""Bringing timers forward after the clock has been set back, so that no wait is longer than it was meant to be.

Nothing watches the clock itself. Each timer is known to be wrong from its own row: it was set at a time that has not
come yet, or it lies further ahead than any such timer is ever set. So this holds across restarts and on any machine.
"""

from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Case, DateTimeField, F, Q, QuerySet, Value, When

from ..connections.poll import POLL_EVERY
from ..core import background
from ..models import Claim, Dispatch, LookStatus, SecondLook, Server, Thread
from ..notifications.send import LEASE, WAITS

_SKEW = timedelta(seconds=5)
"""How far apart two machines' clocks may be, as `doctor` checks."""
_LONGEST_RETRY = timedelta(hours=1)
"""No thread and no poll is put off for longer, whatever an Agent Server asks for."""

_Correction = tuple[QuerySet[Any], dict[str, Any]]
"""Rows whose timers are too late, and the values that they should have."""


def late_timers(now: datetime) -> list[QuerySet[Any]]:
    """The rows that `bring_timers_forward` would look at."""
    return [rows for rows, _ in _corrections(now)]


def bring_timers_forward(*, now: datetime) -> None:
    for rows, values in _corrections(now):
        if rows.exists():
            _update_unlocked(rows, values)


def _horizon(now: datetime) -> datetime:
    return now + background.ENQUEUE_AGAIN_AFTER + _SKEW


def _far_wake_ups(now: datetime) -> QuerySet[Thread]:
    return Thread.objects.filter(Q(retry_at=None) | Q(retry_at__lte=now), wake_at__gt=_horizon(now))


def _corrections(now: datetime) -> list[_Correction]:
    return [(_far_wake_ups(now), {"wake_at": now}), *_retries(now), *_polls(now), *_messages(now), *_holds(now)]


def _retries(now: datetime) -> list[_Correction]:
    rows = Thread.objects.filter(wake_at__isnull=False, retry_at__gt=now)
    after_its_wait = Value(now, DateTimeField()) + (F("retry_at") - F("updated_at"))
    return [
        (
            rows.filter(updated_at__gt=now + _SKEW),
            {"retry_at": after_its_wait, "wake_at": after_its_wait, "updated_at": now},
        ),
        (rows.filter(retry_at__gt=now + _LONGEST_RETRY + _SKEW), {"retry_at": now, "wake_at": now}),
    ]


def _polls(now: datetime) -> list[_Correction]:
    rows = Server.objects.filter(is_active=True)
    return [
        (rows.filter(failures=0, poll_at__gt=_horizon(now)), {"poll_at": now + POLL_EVERY}),
        (rows.filter(poll_at__gt=now + _LONGEST_RETRY + _SKEW), {"poll_at": now + POLL_EVERY}),
        (rows.filter(audited_at__gt=now + _SKEW), {"poll_at": now + POLL_EVERY, "audited_at": None}),
    ]


def _messages(now: datetime) -> list[_Correction]:
    """Correct the times of sending. A message may be on its way, so none that was tried gets less than its lease."""
    waits = [timedelta(0), *(max(wait, LEASE) for wait in WAITS)]
    longest = Case(
        *(When(attempts=number, then=Value(wait)) for number, wait in enumerate(waits)), default=Value(LEASE)
    )
    return [(Dispatch.objects.filter(send_at__gt=longest + (now + _SKEW)), {"send_at": longest + now})]


def _holds(now: datetime) -> list[_Correction]:
    claim = timedelta(seconds=settings.MEREHAVEN_CLAIM_SECONDS)
    look = 3 * claim
    return [
        (Claim.objects.filter(ended_at=None, expires_at__gt=now + claim + _SKEW), {"expires_at": now + claim}),
        (
            SecondLook.objects.filter(status=LookStatus.WAITING, held_until__gt=now + look + _SKEW),
            {"held_until": now + look},
        ),
    ]


def _update_unlocked(rows: QuerySet[Any], values: dict[str, Any]) -> None:
    with transaction.atomic():
        unlocked = rows.order_by().select_for_update(no_key=True, skip_locked=True).values("pk")
        rows.model.objects.filter(pk__in=unlocked).update(**values)
