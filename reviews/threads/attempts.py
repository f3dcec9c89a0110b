"""What runs and deliveries share: choosing the next one, counting tries, finishing, and cancelling the thread."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from ..controls.alarms import raise_alarm
from ..core.locks import lock_thread
from ..domain.threads import BREAKPOINT_PREFIX, ThreadState
from ..domain.words import listed
from ..models import AlarmKind, Pause, PauseStatus, Run, RunStatus, Thread, ThreadStatus, Trouble
from ..models.pause import LIVE
from ..notifications.notify import clear_notifications
from ..runtime.base import Busy, Gone, GraphChanged, RunFailed, ThreadRunner
from .intake import announce_end, store_state
from .pauses import end_pause, supersede_undelivered
from .reports import record_reports

MAX_ATTEMPTS = 6
_STEPS_SHOWN = 40


def attempt_tag(work: Pause | Run, thread: Thread) -> str:
    return f"{work.pk}/{thread.retries}"


def next_work(thread: Thread) -> Pause | Run | None:
    """The pause to deliver or the run to perform next. An unfinished attempt must be settled before anything else."""
    pauses = Pause.objects.filter(thread=thread, status__in=LIVE).defer("payload").order_by("created_at", "pk")
    for pause in pauses:
        if pause.status == PauseStatus.DELIVERING:
            return pause
    runs = Run.objects.filter(thread=thread, status__in=[RunStatus.BEGUN, RunStatus.QUEUED])
    if run := runs.order_by("status", "pk").first():  # "begun" sorts before "queued".
        return run
    # Any resume would pass a breakpoint, so answers wait until it has been approved.
    breakpoints = [pause for pause in pauses if pause.interrupt_id.startswith(BREAKPOINT_PREFIX)]
    return next((pause for pause in breakpoints or pauses if pause.status == PauseStatus.READY), None)


def count_retry(thread: Thread) -> None:
    """Count one more attempt, or give up. Call it before the attempt, as a graph may kill its worker."""
    if thread.attempts >= MAX_ATTEMPTS:
        last = thread.cause or "The worker stopped each time."
        raise RunFailed(Trouble.GAVE_UP, f"Gave up after {MAX_ATTEMPTS} attempts. {last}")
    Thread.objects.filter(pk=thread.pk).update(attempts=F("attempts") + 1)


def mark_running(thread: Thread, now: datetime) -> None:
    thread.status = ThreadStatus.RUNNING
    thread.attempts = max(thread.attempts, 1)
    thread.updated_at = now
    thread.held_by = ""
    if thread.trouble == Trouble.PARKED:
        thread.trouble = ""
        thread.cause = ""
    thread.save(update_fields=["status", "attempts", "updated_at", "held_by", "refusals", "trouble", "cause", "acting"])


def mark_running_again(thread: Thread) -> None:
    """Mark a locked thread as running before an earlier attempt is taken up. A manager's Retry leaves it queued."""
    if thread.status != ThreadStatus.RUNNING:
        thread.status = ThreadStatus.RUNNING
        thread.save(update_fields=["status"])


@contextmanager
def finishing_work(thread_id: UUID, runner: ThreadRunner, state: ThreadState) -> Iterator[Thread]:
    """Lock the thread for the caller to end its run or delivery, then store its state in the same transaction."""
    steps = runner.nodes_run(_STEPS_SHOWN) if state.interrupts else ()
    with transaction.atomic():
        thread = lock_thread(thread_id)
        yield thread
        if thread.cancelling and (state.interrupts or next_work(thread)):
            record_reports(thread, state.values, now=timezone.now())
            end_cancelled(thread, state, now=timezone.now())
            return
        thread.cancelling = ""  # If it was set, it came too late: the thread has run to its end.
        store_state(thread, state, steps, now=timezone.now())
        # A finished thread has no pause or run left.
        if not thread.needs_reading and (thread.status == ThreadStatus.FINISHED or next_work(thread) is None):
            thread.wake_at = None
        thread.save()


def lost_nodes(thread: Thread, state: ThreadState) -> list[str]:
    """The nodes that the thread waits at but its graph has lost.

    LangGraph skips a node that was renamed, so the thread looks further on although it has not moved.
    """
    has_moved = not state.position or state.position > thread.position
    return [*state.lost, *(place for place in thread.waits_at if not has_moved and place not in state.places)]


def require_same_graph(thread: Thread, state: ThreadState) -> None:
    if lost := lost_nodes(thread, state):
        raise GraphChanged(lost[0])


def require_same_graph_to_continue(thread: Thread, runner: ThreadRunner) -> None:
    """Fail if the graph has lost a node that the thread waits at. A busy or missing thread is left to `settle`."""
    with suppress(Busy, Gone):
        require_same_graph(thread, runner.state())


def has_taken_its_answer(pause: Pause, state: ThreadState) -> bool:
    """Whether the node that asked has got past its question. A breakpoint leaves no such sign."""
    return not pause.interrupt_id.startswith(BREAKPOINT_PREFIX) and state.find(pause.interrupt_id) is None


def end_cancelled(thread: Thread, state: ThreadState | None, *, now: datetime) -> None:
    """Cancel a locked thread that was being cancelled, now that its code has stopped at this state."""
    if state:
        thread.values = state.values
        thread.position = state.position
        for pause in thread.pauses.filter(status=PauseStatus.DELIVERING):
            if has_taken_its_answer(pause, state):
                end_pause(pause, PauseStatus.APPLIED, thread=thread, now=now)
    if thread.acting and thread.status == ThreadStatus.RUNNING and (state is None or state.unfinished):
        names = listed(dict.fromkeys(step.name for step in state.unfinished), "and") if state else "a step"
        text = f"It was cancelled while {names} ran under an approval. That was stopped, but may have acted first."
        raise_alarm(AlarmKind.UNVERIFIED_OUTCOME, text, agent=thread.agent, thread=thread, now=now)
        thread.cancelling += f" {text}"
    cancel_thread(thread, thread.cancelling, now=now)


def cancel_thread(thread: Thread, cause: str, *, now: datetime) -> None:
    """Cancel a locked thread: nothing of it will be run or delivered again."""
    for pause in thread.pauses.filter(status=PauseStatus.DELIVERING):
        end_pause(pause, PauseStatus.FAILED, cause, thread=thread, now=now)
    supersede_undelivered(thread, cause, now=now)
    thread.runs.filter(status__in=[RunStatus.QUEUED, RunStatus.BEGUN]).update(status=RunStatus.DROPPED)
    thread.status = ThreadStatus.CANCELLED
    thread.trouble = ""
    thread.cause = cause
    thread.wake_at = None
    thread.retry_at = None
    thread.updated_at = now
    thread.held_by = ""
    thread.cancelling = ""
    thread.acting = ""
    thread.unfinished_steps = []
    thread.outcome_unknown = False
    thread.save()
    clear_notifications(thread, now=now)
    announce_end(thread, now=now)
