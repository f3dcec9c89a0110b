"""How far a batch has got, and what cancelling it would do."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from ..models import Batch, Pause, Receipt, ReceiptKind, Run, RunStatus, Thread, ThreadStatus, Trouble

GOING = (ThreadStatus.QUEUED, ThreadStatus.RUNNING, ThreadStatus.WAITING)
_ENDED = (ThreadStatus.FINISHED, ThreadStatus.FAILED, ThreadStatus.CANCELLED)

_LABELS = {
    ThreadStatus.QUEUED: "Not started",
    ThreadStatus.RUNNING: "Running",
    ThreadStatus.WAITING: "Waiting for review",
    ThreadStatus.FINISHED: "Finished",
    ThreadStatus.FAILED: "Failed",
    ThreadStatus.CANCELLED: "Cancelled",
}
_UNKNOWN_OUTCOME = Q(outcome_unknown=True) | Q(trouble=Trouble.MAY_HAVE_ACTED)
"""`threads.cancel.has_unknown_outcome`, as a filter."""
_PACE_WINDOW = timedelta(minutes=2)
_SHORTEST_WINDOW = timedelta(seconds=10)
_FEWEST_FOR_A_PACE = 10


@dataclass(frozen=True)
class Share:
    """A batch's threads of one status."""

    status: ThreadStatus
    label: str
    count: int
    start: int = 0
    """In a bar: how many threads come before these."""


@dataclass(frozen=True)
class Progress:
    batch: Batch
    counts: Counter[str]
    """Its threads, by status."""

    @property
    def shares(self) -> list[Share]:
        return [Share(status, label, self.counts[status]) for status, label in _LABELS.items()]

    @property
    def bar(self) -> list[Share]:
        """The shares that have started, end to end, with the furthest on first."""
        shares = []
        start = 0
        for status in (*_ENDED, ThreadStatus.WAITING, ThreadStatus.RUNNING):
            shares.append(Share(status, _LABELS[status], self.counts[status], start))
            start += self.counts[status]
        return shares

    @property
    def total(self) -> int:
        return self.counts.total()

    @property
    def not_started(self) -> int:
        return self.counts[ThreadStatus.QUEUED]

    @property
    def going(self) -> int:
        """How many of its threads have yet to finish, fail or be cancelled."""
        return sum(self.counts[status] for status in GOING)

    @property
    def ended(self) -> int:
        return self.total - self.going


def progress_of(batches: Sequence[Batch]) -> list[Progress]:
    counts: dict[UUID | None, Counter[str]] = {batch.pk: Counter() for batch in batches}
    rows = Thread.objects.filter(batch__in=batches).values_list("batch", "status").annotate(count=Count("*"))
    for batch_id, status, count in rows:
        counts[batch_id][status] = count
    return [Progress(batch, counts[batch.pk]) for batch in batches]


@dataclass(frozen=True)
class Pace:
    a_minute: int
    """How many threads reach their first review, or their end, in a minute."""
    window: timedelta
    time_left: timedelta
    """Until the last has started. How long people then take to review is anyone's guess."""


def pace_of(progress: Progress, now: datetime) -> Pace | None:
    """The batch's recent pace. None unless it is starting threads, and has got through enough to judge by."""
    batch = progress.batch
    going_since = max((receipt.at for receipt in history_of(batch)), default=batch.created_at)  # When last resumed.
    window = min(_PACE_WINDOW, now - going_since)
    if batch.paused_at or batch.cancelled_at or not progress.not_started or window < _SHORTEST_WINDOW:
        return None
    if batch.threads.filter(status=ThreadStatus.QUEUED).exclude(held_by="").exists():
        return None
    since = now - window
    paused_earlier = Pause.objects.filter(thread=OuterRef("pk"), created_at__lt=since)
    at_rest = batch.threads.filter(status__in=[ThreadStatus.WAITING, ThreadStatus.FINISHED, ThreadStatus.FAILED])
    count = at_rest.filter(~Exists(paused_earlier), updated_at__gte=since).count()
    if count < _FEWEST_FOR_A_PACE:
        return None
    return Pace(round(count * timedelta(minutes=1) / window), window, window * progress.not_started / count)


@dataclass(frozen=True)
class Cancellation:
    """What cancelling a batch does to its threads."""

    unstarted: int
    """Cancelled at once."""
    going: int
    """Stopped by a worker, and then cancelled."""
    left: int
    """Left for a manager: they have failed, or an action's outcome is unknown."""


def cancellation_of(batch: Batch) -> Cancellation:
    return Cancellation(never_run(batch).count(), to_stop(batch).count(), left_for_a_manager(batch).count())


def _has_never_run() -> Q:
    taken_up = Run.objects.filter(thread=OuterRef("pk")).exclude(status=RunStatus.QUEUED)
    return Q(~Exists(taken_up), status=ThreadStatus.QUEUED)


def never_run(batch: Batch) -> QuerySet[Thread]:
    """The threads of which no code has run. A retried thread is queued too, but is not among them."""
    return batch.threads.filter(_has_never_run()).exclude(_UNKNOWN_OUTCOME)


def to_stop(batch: Batch) -> QuerySet[Thread]:
    """The threads that have begun and can be cancelled."""
    return batch.threads.filter(~_has_never_run(), status__in=GOING, cancelling="").exclude(_UNKNOWN_OUTCOME)


def left_for_a_manager(batch: Batch) -> QuerySet[Thread]:
    return batch.threads.filter(Q(status=ThreadStatus.FAILED) | Q(_UNKNOWN_OUTCOME, status__in=GOING))


def being_cancelled(batch: Batch) -> QuerySet[Thread]:
    return batch.threads.filter(status__in=GOING).exclude(cancelling="")


def history_of(batch: Batch) -> list[Receipt]:
    """The receipts of the batch's pauses, resumptions and cancellation, oldest first."""
    rows = Receipt.objects.filter(kind=ReceiptKind.INTERVENTION, agent=batch.agent_id, thread=None)
    since = rows.filter(at__gte=batch.created_at).select_related("details", "actor").order_by("at")
    return [receipt for receipt in since if (receipt.content or {}).get("batch") == str(batch.pk)]
