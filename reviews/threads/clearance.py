"""Whether the agent may be let act just now: the stop switch, its stage, an approval's age and a run of refusals."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from ..controls.queries import is_stopped
from ..core.locks import lock_controls, lock_thread
from ..domain.proposals import DecisionType
from ..models import DecidedBy, Hold, Pause, PauseStatus, Review, Stage, Thread, Trouble
from ..notifications.call_managers import announce_trouble
from .pauses import end_pause

MAX_REFUSALS = 3


@contextmanager
def under_controls(thread_id: UUID) -> Iterator[Thread]:
    """A transaction on the locked thread, during which no stop is made and no person changes a stage."""
    with transaction.atomic():
        lock_controls()
        yield lock_thread(thread_id)


def may_run(thread: Thread, *, now: datetime) -> bool:
    """For any run: a tool that needs no approval can act too. Holds the thread if not."""
    if is_stopped(thread.agent_id):
        return _hold(thread, Hold.STOP, now)
    return True


def may_go_on(thread: Thread, *, now: datetime) -> bool:
    """For running a thread on from where it stopped, which could reach a node that pays. Holds it if not."""
    if not may_run(thread, now=now):
        return False
    if thread.agent.stage in (Stage.INSPECT, Stage.SHADOW) and _released(thread).exists():
        return _hold(thread, Hold.STAGE, now)
    return True


def _released(thread: Thread) -> QuerySet[Review]:
    sent = Review.objects.filter(pause__thread=thread, pause__begun_at__isnull=False, pause__told_no=False)
    return sent.exclude(result=DecisionType.REJECT)


def may_act_on(pause: Pause, reviews: Sequence[Review], thread: Thread) -> bool:
    """Whether delivering it could have the agent act on an approval: its own, or one given beside it in this step."""
    if not pause.told_no and any(review.result != DecisionType.REJECT for review in reviews):
        return True
    return _released(thread).filter(pause__checkpoint_id=pause.checkpoint_id).exists()


def may_begin(pause: Pause, reviews: Sequence[Review], thread: Thread, *, now: datetime) -> bool:
    """For a pause that is ready. If not, it is held or asked again. The caller saves what this sets on the pause."""
    stage = thread.agent.stage
    released = [review for review in reviews if review.result != DecisionType.REJECT]
    if is_stopped(thread.agent_id):
        return _hold(thread, Hold.STOP, now)
    if stage == Stage.INSPECT or (stage == Stage.SHADOW and not pause.can_say_no):
        return _hold(thread, Hold.STAGE, now)
    # Even a no lets the step finish, and with it a parallel pause that was approved before.
    if stage == Stage.SHADOW and _released(thread).filter(pause__checkpoint_id=pause.checkpoint_id).exists():
        return _hold(thread, Hold.STAGE, now)
    pause.told_no = stage == Stage.SHADOW and bool(released)
    if stage != Stage.SHADOW and (released or not pause.can_say_no) and (cause := _lapsed(pause, released, stage, now)):
        end_pause(pause, PauseStatus.STALE, f"{cause} It is asked again.", thread=thread, now=now)
        thread.needs_reading = True
        thread.save(update_fields=["needs_reading"])
        return False
    refused = {review.decided_by for review in reviews if review.result == DecisionType.REJECT} - {DecidedBy.PEOPLE}
    if pause.told_no or refused:
        if pause.refusals_before >= MAX_REFUSALS:
            return _park(thread, now)
        thread.refusals = max(thread.refusals, pause.refusals_before + 1)
    elif any(review.decided_by == DecidedBy.PEOPLE for review in reviews):
        thread.refusals = 0
    return True


def _lapsed(pause: Pause, released: Sequence[Review], stage: str, now: datetime) -> str:
    if pause.decided_in_shadow:
        return "This was decided at the shadow stage, where no decision counts."
    if pause.expires_at and pause.expires_at <= now:
        return "The approval expired before it could be delivered."
    if stage != Stage.BOUNDED and any(review.decided_by == DecidedBy.RULE for review in released):
        return "A rule approved this, but the agent is no longer bounded."
    return ""


def _hold(thread: Thread, hold: Hold, now: datetime) -> bool:
    thread.held_by = hold
    thread.wake_at = None
    thread.retry_at = None
    thread.updated_at = now
    thread.save()
    return False


def _park(thread: Thread, now: datetime) -> bool:
    if thread.trouble != Trouble.PARKED:
        thread.trouble = Trouble.PARKED
        thread.cause = f"The agent has been refused automatically {MAX_REFUSALS} times in a row, and asks again."
        announce_trouble(thread, f"{thread} is parked. {thread.cause}", now=now)
    return _hold(thread, Hold.PARKED, now)
