"""The sweeper, which picks up whatever a lost message, a dead worker or the passing of time has left behind.

Every part skips locked rows and may be repeated, so any number of schedulers can run at once.
"""

from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, QuerySet, Value

from ..core import background
from ..domain.urgency import NEARLY_DUE, Band
from ..models import (
    Agent,
    Claim,
    ClaimEnd,
    Dispatch,
    Lease,
    Precedence,
    Review,
    ReviewStatus,
    Server,
    Stop,
    Thread,
    Unindexed,
)
from ..notifications.send import due_dispatches
from ..oversight.end_probes import abandoned_probes, end_abandoned_probes
from ..queue.end_assignment import return_lapsed
from ..queue.end_hold import due_holds, end_due_holds
from ..queue.escalate_overdue import due_for_escalation, escalate_overdue
from ..routing.reindex import index_older_reviews
from ..runtime import leases
from ..staffing.absences import change_due_absences, due_absences
from ..threads.requests.neglect import flag_neglected, neglected
from .timers import bring_timers_forward, late_timers

_BATCH = 500
_MESSAGES_KEPT = timedelta(days=30)


def sweep(*, now: datetime) -> None:
    if not _is_anything_due(now):
        return
    bring_timers_forward(now=now)
    _advance_bands(now)
    _expire_claims(now)
    leases.release_abandoned()
    _enqueue_threads(now)
    _enqueue_polls(now)
    _enqueue_dispatches(now)
    change_due_absences(now=now)
    end_due_holds(now=now)
    escalate_overdue(now=now)
    flag_neglected(now=now)
    end_abandoned_probes(now=now)
    index_older_reviews()


def _is_anything_due(now: datetime) -> bool:
    """Whether any part of the sweep has work, asked in one statement because nearly every sweep finds none."""
    late = [rows for rows, _ in _changing_band(now)]
    due = (
        *late,
        _expired(now),
        _threads(now),
        Lease.objects.all(),
        _servers(now),
        due_dispatches(now),
        _old_dispatches(now),
        due_for_escalation(now),
        abandoned_probes(now),
        due_holds(now),
        due_absences(now),
        Unindexed.objects.all(),
        neglected(now),
        *late_timers(now),
    )
    first, *others = (rows.order_by().values_list(Value(1))[:1] for rows in due)
    return bool(first.union(*others, all=True))


def _changing_band(now: datetime) -> list[tuple[QuerySet[Review], Band]]:
    rows = Review.objects.filter(status=ReviewStatus.OPEN)
    return [
        (rows.filter(band=Band.LATER, due_at__lte=now + NEARLY_DUE), Band.NEARLY_DUE),
        (rows.filter(band=Band.NEARLY_DUE, due_at__lte=now), Band.OVERDUE),
    ]


def _expired(now: datetime) -> QuerySet[Claim]:
    return Claim.objects.filter(ended_at=None, expires_at__lte=now)


def _threads(now: datetime) -> QuerySet[Thread]:
    return Thread.objects.filter(wake_at__lte=now)


def _servers(now: datetime) -> QuerySet[Server]:
    restore_stop = Stop.objects.filter(follows_restore=True)
    return Server.objects.filter(~Exists(restore_stop), is_active=True, poll_at__lte=now)


def _old_dispatches(now: datetime) -> QuerySet[Dispatch]:
    return Dispatch.objects.filter(created_at__lt=now - _MESSAGES_KEPT)


def _lock_some(rows: QuerySet[Any], limit: int = _BATCH) -> list[Any]:
    return list(rows.select_for_update(no_key=True, skip_locked=True, of=["self"]).values_list("pk", flat=True)[:limit])


def _advance_bands(now: datetime) -> None:
    for late, band in _changing_band(now):
        while True:
            with transaction.atomic():
                if Review.objects.filter(pk__in=_lock_some(late)).update(band=band) < _BATCH:
                    break


def _expire_claims(now: datetime) -> None:
    """End expired claims and their holders' assignments. A claim stops counting at its expiry even without this."""
    expired = _expired(now)
    with transaction.atomic():
        reviews = _lock_some(Review.objects.filter(pk__in=expired.values("review")))
        expired = expired.filter(review__in=reviews)
        return_lapsed(expired, now=now)
        expired.update(ended_at=F("expires_at"), ended_by=ClaimEnd.EXPIRED)


def _enqueue_threads(now: datetime) -> None:
    """Tell a worker of each kind of work that each agent has waiting, deliveries first."""
    kinds = _threads(now).filter(lease=None).values_list("precedence", "agent", "version")
    waiting = kinds.distinct().order_by("precedence")
    rows = Agent.objects.only("name", "server", "service", "is_available", "stable_version")
    agents = rows.in_bulk({agent_id for _, agent_id, _ in waiting})
    for precedence, agent_id, version in waiting:
        task = background.TASK_FOR[Precedence(precedence)]
        background.enqueue(task, agent_id, agent=agents[agent_id], version=version)


def _enqueue_polls(now: datetime) -> None:
    with transaction.atomic():
        found = _lock_some(_servers(now))
        Server.objects.filter(pk__in=found).update(poll_at=now + background.ENQUEUE_AGAIN_AFTER)
        for server_id in found:
            background.enqueue(background.POLL, server_id)


def _enqueue_dispatches(now: datetime) -> None:
    """Enqueue one sending task for each recipient, so that no backlog crowds out another's. Delete old messages."""
    one_each = due_dispatches(now).order_by("address_id", "person_id").distinct("address_id", "person_id")
    for dispatch_id in one_each.values_list("pk", flat=True):
        background.enqueue(background.SEND, dispatch_id)
    with transaction.atomic():
        Dispatch.objects.filter(pk__in=_lock_some(_old_dispatches(now))).delete()
