"""What becomes of a run or a delivery that stops short: another try, a wait, or a person."""

from contextlib import suppress
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from ..core.locks import lock_thread
from ..domain.proposals import DecisionType
from ..domain.steps import UnfinishedStep
from ..domain.threads import ThreadState
from ..domain.words import label, listed
from ..models import Pause, PauseStatus, Thread, ThreadStatus, Trouble
from ..notifications.call_managers import announce_trouble
from ..releases.outcomes import note_failure, note_unknown_outcome
from ..runtime.base import Busy, Gone, QuestionPassedBy, RunFailed, ThreadRunner, Unreachable
from .attempts import MAX_ATTEMPTS, cancel_thread, end_cancelled, has_taken_its_answer, lost_nodes
from .pauses import end_pause, undelivered
from .reports import record_reports

_LATER = timedelta(seconds=4)
_ENDED = (ThreadStatus.CANCELLED, ThreadStatus.FAILED)
_ERRORS = (Trouble.RAISED, Trouble.GAVE_UP, Trouble.TIME_LIMIT, Trouble.MAY_HAVE_ACTED)
"""The troubles after which a step may be left unfinished."""


def record_failure(thread_id: UUID, runner: ThreadRunner, failure: RunFailed) -> None:
    state = None
    with suppress(RunFailed, Unreachable, Busy, Gone):
        state = runner.state()
    with transaction.atomic():
        thread = lock_thread(thread_id)
        now = timezone.now()
        if state:  # First, because an effect must reach the log whatever becomes of the thread.
            record_reports(thread, state.values, now=now)
        if thread.status in _ENDED:
            return
        if thread.cancelling:
            end_cancelled(thread, state, now=now)
            return
        if state and lost_nodes(thread, state):
            state = None  # The graph has changed, so this state cannot be trusted.
        if state:
            thread.values = state.values
            thread.position = state.position
            thread.waits_at = list(state.waits_at)
        unfinished = state.unfinished if state and failure.trouble in _ERRORS else ()
        looked_into = {step.attempt for step in thread.unfinished if step.finding}
        may_retry = failure.transient and all(step.attempt in looked_into for step in unfinished)
        if may_retry and thread.attempts < MAX_ATTEMPTS:
            _retry_in(thread, 2.0 ** (thread.attempts - 1), failure.cause, now)
            return
        _set_trouble(thread, failure, unfinished)
        thread.status = ThreadStatus.FAILED
        thread.wake_at = None
        thread.retry_at = None
        thread.updated_at = now
        _end_pauses(thread, failure, state, now)
        thread.save()
        note_failure(thread, now=now)
        if unfinished:
            note_unknown_outcome(thread, "A step was cut short under an approval, so the outcome is unknown.", now=now)
        text = f"{thread} of {thread.agent} has failed ({label(thread.trouble).lower()})."
        announce_trouble(thread, text, now=now)


def _set_trouble(thread: Thread, failure: RunFailed, unfinished: tuple[UnfinishedStep, ...]) -> None:
    if unfinished:
        settled = {step.attempt: step for step in thread.unfinished if step.finding}
        if any(step.attempt not in settled for step in unfinished):  # Otherwise it is a finding that has failed.
            unfinished = tuple(settled.get(step.attempt, step) for step in unfinished)
        names = listed(dict.fromkeys(step.name for step in unfinished if not step.finding), "and")
        thread.trouble = Trouble.MAY_HAVE_ACTED
        thread.cause = f"After an approval, {names} did not finish, and may have acted. {failure.cause}"
        thread.unfinished_steps = [step.as_json() for step in unfinished]
    elif failure.transient:
        thread.trouble = Trouble.GAVE_UP
        thread.cause = f"Gave up after {thread.attempts} attempts. {failure.cause}"
    else:
        # With no step to name, there is nothing for a person to find. Retry reads the thread afresh.
        thread.trouble = Trouble.RAISED if failure.trouble is Trouble.MAY_HAVE_ACTED else failure.trouble
        thread.cause = failure.cause


def _end_pauses(thread: Thread, failure: RunFailed, state: ThreadState | None, now: datetime) -> None:
    passed_by = {each.id for each in state.interrupts if each.is_passed_by} if state else set()
    for other in undelivered(thread.pk):
        if other.interrupt_id in passed_by and failure.trouble is Trouble.NO_LONGER_ASKS:
            end_pause(other, PauseStatus.STALE, thread.cause, thread=thread, now=now)
    pause = thread.pauses.filter(status=PauseStatus.DELIVERING).first()
    if pause is None:
        return
    is_unasked = isinstance(failure, QuestionPassedBy) and (failure.before_sending or pause.interrupt_id in passed_by)
    if is_unasked or failure.trouble is Trouble.KEEPS_CHANGING:
        end_pause(pause, PauseStatus.STALE, thread.cause, thread=thread, now=now)
    else:
        _end_delivery(pause, thread, None if failure.trouble is Trouble.WRITTEN_ELSEWHERE else state, now)


def _end_delivery(pause: Pause, thread: Thread, state: ThreadState | None, now: datetime) -> None:
    """End a failed run's delivery: as applied if the node that asked got past its question, or else as failed."""
    if state and has_taken_its_answer(pause, state):
        end_pause(pause, PauseStatus.APPLIED, thread=thread, now=now)
        return
    interrupt = state and state.find(pause.interrupt_id)
    Pause.objects.filter(pk=pause.pk).update(is_stuck=bool(interrupt and interrupt.is_stuck))
    end_pause(pause, PauseStatus.FAILED, thread.cause, thread=thread, now=now)
    if not pause.told_no and pause.reviews.exclude(result=DecisionType.REJECT).exists():
        note_unknown_outcome(thread, "It failed with an approval in hand, so the outcome is unknown.", now=now)


def require_tries_left(thread_id: UUID, outage: Unreachable) -> None:
    if outage.is_alone and Thread.objects.filter(pk=thread_id, misses__gte=MAX_ATTEMPTS - 1).exists():
        raise RunFailed(Trouble.GAVE_UP, f"Gave up after {MAX_ATTEMPTS} attempts. {outage}") from outage


def postpone(thread_id: UUID, outage: Unreachable) -> None:
    """Try the thread again after an Agent Server's outage. One of the whole server uses up none of its tries."""
    with transaction.atomic():
        thread = lock_thread(thread_id)
        if thread.status not in _ENDED:
            seconds = outage.wait_seconds
            if outage.is_alone:
                seconds *= 2**thread.misses
                thread.misses += 1
            thread.attempts = 0
            _retry_in(thread, seconds, str(outage), timezone.now())


def look_later(thread_id: UUID) -> None:
    """Put a thread's work off for a few seconds, or until something wakes it."""
    Thread.objects.filter(pk=thread_id, wake_at__isnull=False).update(wake_at=timezone.now() + _LATER)


def leave_for_next_worker(thread_id: UUID) -> None:
    """Leave a thread due after its worker or its runner was drained. That uses up none of its tries."""
    Thread.objects.filter(pk=thread_id, wake_at__isnull=False).update(attempts=0)


def _retry_in(thread: Thread, seconds: float, cause: str, now: datetime) -> None:
    thread.trouble = Trouble.RETRYING
    thread.cause = cause
    thread.updated_at = now
    thread.wake_at = thread.retry_at = now + timedelta(seconds=seconds)
    thread.save()


def record_deletion(thread_id: UUID) -> None:
    with transaction.atomic():
        thread = lock_thread(thread_id)
        if thread.status == ThreadStatus.CANCELLED:
            Thread.objects.filter(pk=thread_id).update(needs_reading=False, wake_at=None)
        else:
            cancel_thread(thread, "The thread was deleted on its Agent Server.", now=timezone.now())
