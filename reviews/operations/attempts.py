"""What runs and deliveries share: counting tries, coming to rest, and failing where people can see it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from ..domain.proposals import DecisionType
from ..domain.threads import ThreadState
from ..domain.words import label
from ..models import UNDELIVERED, Event, Pause, PauseStatus, Run, RunStatus, Thread, ThreadStatus, Trouble
from ..queries.eligibility import managers_of
from ..runtime.base import Busy, Gone, RunFailed, ThreadRunner, Unreachable, nodes_run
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
    pauses = thread.pauses.filter(status__in=[PauseStatus.DELIVERING, PauseStatus.READY]).defer("payload")
    # "delivering" sorts before "ready", and "begun" before "queued".
    pause = pauses.select_related("policy").order_by("status", "created_at", "pk").first()
    if pause and pause.status == PauseStatus.DELIVERING:
        return pause
    return thread.runs.filter(status__in=[RunStatus.BEGUN, RunStatus.QUEUED]).order_by("status", "pk").first() or pause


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
    thread.save(update_fields=["status", "attempts", "updated_at", "held_by", "refusals", "trouble", "cause"])


@contextmanager
def coming_to_rest(thread_id: UUID, runner: ThreadRunner, state: ThreadState) -> Iterator[Thread]:
    """One transaction in which the caller closes its work, and the thread's new state is taken in."""
    steps = nodes_run(runner.history(_STEPS_SHOWN)) if state.interrupts else ()
    with transaction.atomic():
        thread = lock_thread(thread_id)
        yield thread
        take_in(thread, state, steps, now=timezone.now())
        if not thread.needs_reading and next_work(thread) is None:
            thread.wake_at = None
        thread.save()


def require_same_graph(thread: Thread, state: ThreadState) -> None:
    """A thread whose paused node was renamed looks finished, yet has written nothing since it paused."""
    if state.next or state.interrupts:
        return
    live = [*UNDELIVERED, PauseStatus.DELIVERING]
    if pause := thread.pauses.filter(status__in=live, checkpoint_id=state.checkpoint_id).first():
        cause = f"The graph no longer has the node “{pause.node}”, where this waits. Put it back and retry, or cancel."
        raise RunFailed(Trouble.GRAPH_CHANGED, cause)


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
            moved_on = state and state.position != pause.position and not state.find(pause.interrupt_id)
            if moved_on and failure.trouble is not Trouble.WRITTEN_ELSEWHERE and pause.dialect != "breakpoint":
                end_pause(pause, PauseStatus.APPLIED, thread=thread, now=now)
            else:
                end_pause(pause, PauseStatus.FAILED, cause, thread=thread, now=now)
                if not pause.told_no and pause.reviews.exclude(result=DecisionType.REJECT).exists():
                    fall_back(thread.agent, "It failed with an approval in hand, so the outcome is unknown.", now=now)
        if state:
            thread.values = state.values
        thread.save()
        text = f"{thread} of {thread.agent} has failed ({label(thread.trouble).lower()})."
        announce(Event.THREAD_FAILED, text, about=thread, people=managers_of(thread.team_id), now=now)


def postpone(thread_id: UUID, outage: Unreachable) -> None:
    """An outage is not the thread's fault, so it uses up none of its tries."""
    with transaction.atomic():
        thread = lock_thread(thread_id)
        if thread.status not in _ENDED:
            thread.attempts = 0
            _retry_in(thread, outage.wait_seconds, str(outage), timezone.now())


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
