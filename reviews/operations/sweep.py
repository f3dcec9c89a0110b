"""The sweeper: whatever a lost message, a dead worker or the passing of time has left behind.

Every part skips locked rows and may be repeated, so any number of schedulers can run at once.
"""

from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet

from ..domain.urgency import NEARLY_DUE, Band
from ..models import Claim, ClaimEnd, Dispatch, PauseStatus, Review, ReviewStatus, Server, Thread
from . import doorbell
from .climb import climb
from .score import end_abandoned_probes

_BATCH = 500
_RINGS = 100
_MESSAGES_KEPT = timedelta(days=30)


def sweep(*, now: datetime) -> None:
    _advance_bands(now)
    _expire_claims(now)
    _ring_threads(now)
    _ring_servers(now)
    _ring_dispatches(now)
    climb(now=now)
    end_abandoned_probes(now=now)


def _some(rows: QuerySet[Any], limit: int = _BATCH) -> list[Any]:
    return list(rows.select_for_update(no_key=True, skip_locked=True, of=["self"]).values_list("pk", flat=True)[:limit])


def _advance_bands(now: datetime) -> None:
    for behind, band, due_by in (
        (Band.LATER, Band.NEARLY_DUE, now + NEARLY_DUE),
        (Band.NEARLY_DUE, Band.OVERDUE, now),
    ):
        late = Review.objects.filter(status=ReviewStatus.OPEN, band=behind, due_at__lte=due_by)
        while True:
            with transaction.atomic():
                if Review.objects.filter(pk__in=_some(late)).update(band=band) < _BATCH:
                    break


def _expire_claims(now: datetime) -> None:
    """Only tidying: a claim stops counting at its expiry, whether or not this has run."""
    expired = Claim.objects.filter(ended_at=None, expires_at__lte=now)
    with transaction.atomic():
        reviews = _some(Review.objects.filter(pk__in=expired.values("review")))
        expired.filter(review__in=reviews).update(ended_at=F("expires_at"), ended_by=ClaimEnd.EXPIRED)


def _ring_threads(now: datetime) -> None:
    due = Thread.objects.filter(wake_at__lte=now).order_by("wake_at")
    deliveries = due.filter(pauses__status__in=[PauseStatus.READY, PauseStatus.DELIVERING])
    # Deliveries first, so that a long backlog of new threads cannot keep a decision waiting.
    for rows, task in ((deliveries, doorbell.DELIVER), (due, doorbell.RUN)):
        with transaction.atomic():
            found = set(_some(rows, _RINGS))
            Thread.objects.filter(pk__in=found).update(wake_at=now + doorbell.RING_AGAIN)
            for thread_id in found:
                doorbell.ring(task, thread_id)


def _ring_servers(now: datetime) -> None:
    with transaction.atomic():
        found = _some(Server.objects.filter(is_active=True, poll_at__lte=now))
        Server.objects.filter(pk__in=found).update(poll_at=now + doorbell.RING_AGAIN)
        for server_id in found:
            doorbell.ring(doorbell.POLL, server_id)


def _ring_dispatches(now: datetime) -> None:
    with transaction.atomic():
        found = _some(Dispatch.objects.filter(ring_at__lte=now), _RINGS)
        Dispatch.objects.filter(pk__in=found).update(ring_at=now + doorbell.RING_AGAIN)
        for dispatch_id in found:
            doorbell.ring(doorbell.SEND, dispatch_id)
        Dispatch.objects.filter(pk__in=_some(Dispatch.objects.filter(created_at__lt=now - _MESSAGES_KEPT))).delete()
