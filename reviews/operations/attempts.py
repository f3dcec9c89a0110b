"""What runs and deliveries share: counting tries, coming to rest, and failing where people can see it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, F, Q, QuerySet
from django.utils import timezone

from ..domain.proposals import DecisionType
from ..domain.threads import BREAKPOINT_PREFIX, ThreadState
from ..domain.words import label
from ..models import UNDELIVERED, Event, Pause, PauseStatus, Run, RunStatus, Thread, ThreadStatus, Trouble
from ..models.compiled import compiled
from ..models.writes import update
from ..queries.eligibility import managers_of
from ..runtime.base import Busy, Gone, GraphChanged, RunFailed, ThreadRunner, Unreachable, nodes_run
from .alarms import fall_back
from .intake import announce_end, take_in
from .locks import lock_thread
from .notify import announce
from .pauses import end_pause, supersede_undelivered
from .reports import take_reports

MAX_ATTEMPTS = 6
_STEPS_SHOWN = 40
_ENDED = (ThreadStatus.CANCELLED, ThreadStatus.FAILED)


def tag_for(work: Pause | Run, thread: Thread) -> str:
    return f"{work.pk}/{thread.retries}"


def next_work(thread: Thread) -> Pause | Run | None:
    """An unfinished attempt comes first: nothing else may touch the thread until it is settled."""
    pause = _next_pause.first(thread.pk)
    if pause and pause.status == PauseStatus.DELIVERING:
        return pause
    return _next_run.first(thread.pk) or pause


@compiled
def _next_pause(thread_id: UUID) -> QuerySet[Pause]:
    own = Pause.objects.filter(thread=thread_id)
    pauses = own.filter(status__in=[PauseStatus.DELIVERING, PauseStatus.READY]).defer("payload")
    # Any resume would pass a breakpoint, so answers wait until it has been approved.
    stops = own.filter(status__in=UNDELIVERED, interrupt_id__startswith=BREAKPOINT_PREFIX)
    pauses = pauses.filter(Q(status=PauseStatus.DELIVERING) | Q(pk__in=stops) | ~Exists(stops))
    return pauses.select_related("policy").order_by("status", "created_at", "pk")[:1]  # "delivering" sorts first.


@compiled
def _next_run(thread_id: UUID) -> QuerySet[Run]:
    runs = Run.objects.filter(thread=thread_id, status__in=[RunStatus.BEGUN, RunStatus.QUEUED])
    return runs.order_by("status", "pk")[:1]  # "begun" sorts first.


def count_retry(thread: Thread) -> None:
    """Counted before the try, so that a graph which kills its worker is also given up on."""
    if thread.attempts >= MAX_ATTEMPTS:
        last = thread.cause or "The worker stopped each time."
        raise RunFailed(Trouble.GAVE_UP, f"Gave up after {MAX_ATTEMPTS} attempts. {last}")
    Thread.objects.filter(pk=thread.pk).update(attempts=F("attempts") + 1)


def mark_running(thread: Thread, now: datetime) -> None:
    thread.status, thread.attempts, thread.updated_at = ThreadStatus.RUNNING, max(thread.attempts, 1), now
    thread.held_by = ""
    if thread.trouble == Trouble.PARKED:
        thread.trouble = thread.cause = ""
    update(thread, "status", "attempts", "updated_at", "held_by", "refusals", "trouble", "cause")


@contextmanager
def coming_to_rest(thread_id: UUID, runner: ThreadRunner, state: ThreadState) -> Iterator[Thread]:
    """One transaction in which the caller closes its work, and the thread's new state is taken in."""
    steps = nodes_run(runner.history(_STEPS_SHOWN)) if state.interrupts else ()
    with transaction.atomic():
        thread = lock_thread(thread_id)
        yield thread
        take_in(thread, state, steps, now=timezone.now())
        # One that has finished has no pause or run left.
        if not thread.needs_reading and (thread.status == ThreadStatus.FINISHED or next_work(thread) is None):
            thread.wake_at = None
        update(thread)


def _lost_nodes(thread: Thread, state: ThreadState) -> list[str]:
    """LangGraph skips a node that was renamed, so the thread looks further on although it has not moved."""
    has_moved = not state.position or state.position > thread.position
    return [*state.lost, *(place for place in thread.waits_at if not has_moved and place not in state.places)]


def require_same_graph(thread: Thread, state: ThreadState) -> None:
    if lost := _lost_nodes(thread, state):
        raise GraphChanged(lost[0])


def require_same_graph_to_go_on(thread: Thread, runner: ThreadRunner) -> None:
    """Before running on with no answer. A run that is under way, or was never made, is for `settle` to find."""
    with suppress(Busy, Gone):
        require_same_graph(thread, runner.state())


def record_failure(thread_id: UUID, runner: ThreadRunner, failure: RunFailed) -> None:
    state = None
    with suppress(RunFailed, Unreachable, Busy, Gone):
        state = runner.state()
    with transaction.atomic():
        thread, now = lock_thread(thread_id), timezone.now()
        if state:  # First, because an effect must reach the log whatever becomes of the thread.
            take_reports(thread, state.values, now=now)
        if thread.status in _ENDED:
            return
        if state and _lost_nodes(thread, state):
            state = None  # What it seems to wait for is not to be believed.
        if state:
            thread.values, thread.position, thread.waits_at = state.values, state.position, list(state.waits_at)
        if failure.transient and thread.attempts < MAX_ATTEMPTS:
            _retry_in(thread, 2.0 ** (thread.attempts - 1), failure.cause, now)
            return
        cause = f"Gave up after {thread.attempts} attempts. {failure.cause}" if failure.transient else failure.cause
        thread.trouble, thread.cause = Trouble.GAVE_UP if failure.transient else failure.trouble, cause
        thread.status, thread.wake_at, thread.retry_at, thread.updated_at = (
            ThreadStatus.FAILED,
            None,
            None,
            now,
        )
        if pause := thread.pauses.filter(status=PauseStatus.DELIVERING).first():
            _end_delivery(pause, thread, None if failure.trouble is Trouble.WRITTEN_ELSEWHERE else state, now)
        thread.save()
        text = f"{thread} of {thread.agent} has failed ({label(thread.trouble).lower()})."
        announce(Event.THREAD_FAILED, text, about=thread, people=managers_of(thread.team_id), now=now)


def _end_delivery(pause: Pause, thread: Thread, state: ThreadState | None, now: datetime) -> None:
    """An answer is applied once the task that asked is past its question, whatever failed later or beside it."""
    interrupt = state and state.find(pause.interrupt_id)
    if state and not interrupt and not pause.interrupt_id.startswith(BREAKPOINT_PREFIX):
        end_pause(pause, PauseStatus.APPLIED, thread=thread, now=now)
        return
    Pause.objects.filter(pk=pause.pk).update(is_stuck=bool(interrupt and interrupt.is_stuck))
    end_pause(pause, PauseStatus.FAILED, thread.cause, thread=thread, now=now)
    if not pause.told_no and pause.reviews.exclude(result=DecisionType.REJECT).exists():
        fall_back(thread.agent, "It failed with an approval in hand, so the outcome is unknown.", now=now)


def require_tries_left(thread_id: UUID, outage: Unreachable) -> None:
    if outage.is_alone and Thread.objects.filter(pk=thread_id, misses__gte=MAX_ATTEMPTS - 1).exists():
        raise RunFailed(Trouble.GAVE_UP, f"Gave up after {MAX_ATTEMPTS} attempts. {outage}") from outage


def postpone(thread_id: UUID, outage: Unreachable) -> None:
    """An outage of the whole server is not the thread's fault, so it uses up none of its tries."""
    with transaction.atomic():
        thread = lock_thread(thread_id)
        if thread.status not in _ENDED:
            seconds = outage.wait_seconds * 2 ** (thread.misses * outage.is_alone)
            thread.attempts, thread.misses = 0, thread.misses + outage.is_alone
            _retry_in(thread, seconds, str(outage), timezone.now())


def _retry_in(thread: Thread, seconds: float, cause: str, now: datetime) -> None:
    thread.trouble, thread.cause, thread.updated_at = Trouble.RETRYING, cause, now
    thread.wake_at = thread.retry_at = now + timedelta(seconds=seconds)
    thread.save()


def record_deletion(thread_id: UUID) -> None:
    cause = "The thread was deleted on its Agent Server."
    with transaction.atomic():
        close_down(lock_thread(thread_id), cause, now=timezone.now())


def close_down(thread: Thread, cause: str, *, now: datetime) -> None:
    """Cancel a locked thread: nothing of it will be run or delivered again."""
    for pause in thread.pauses.filter(status=PauseStatus.DELIVERING):
        end_pause(pause, PauseStatus.FAILED, cause, thread=thread, now=now)
    supersede_undelivered(thread, cause, now=now)
    thread.runs.filter(status__in=[RunStatus.QUEUED, RunStatus.BEGUN]).update(status=RunStatus.DROPPED)
    thread.status, thread.trouble, thread.cause = ThreadStatus.CANCELLED, "", cause
    thread.wake_at, thread.retry_at, thread.updated_at, thread.held_by = None, None, now, ""
    thread.save()
    announce_end(thread, now=now)
