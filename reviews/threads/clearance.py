"""Whether an agent may act now, given the stop switch, its stage, an approval's age and repeated refusals."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from ..controls.queries import is_stopped
from ..core.locks import lock_controls, lock_thread
from ..domain.proposals import DecisionType
from ..models import (
    Batch,
    DecidedBy,
    Hold,
    Pause,
    PauseStatus,
    Precedence,
    Review,
    Stage,
    Thread,
    ThreadStatus,
    Trouble,
)
from ..notifications.call_managers import announce_trouble
from .pauses import end_pause

MAX_REFUSALS = 3


@contextmanager
def locking_thread_and_controls(thread_id: UUID) -> Iterator[Thread]:
    """Lock the thread in a transaction during which no stop is made and no person changes a stage."""
    with transaction.atomic():
        lock_controls()
        yield lock_thread(thread_id)


def may_run(thread: Thread, *, now: datetime) -> bool:
    """Whether the thread may run at all, since even a tool that needs no approval can act. Holds it if not."""
    if thread.cancelling or thread.status == ThreadStatus.CANCELLED:
        return False
    if is_stopped(thread.agent_id):
        return hold(thread, Hold.STOP, now)
    if _waits_for_its_batch(thread):
        return hold(thread, Hold.BATCH, now)
    return True


def _waits_for_its_batch(thread: Thread) -> bool:
    """Whether the thread has yet to start, and its batch is paused or is being cancelled."""
    if thread.precedence != Precedence.BATCH or thread.status != ThreadStatus.QUEUED:
        return False
    return not Batch.objects.filter(threads=thread, paused_at=None, cancelled_at=None).exists()


def may_continue(thread: Thread, *, now: datetime) -> bool:
    """Whether the thread may run on from where it stopped, and perhaps act on an approval. Holds it if not."""
    if not may_run(thread, now=now):
        return False
    if thread.agent.stage in (Stage.INSPECT, Stage.SHADOW) and _releasing_reviews(thread).exists():
        return hold(thread, Hold.STAGE, now)
    return True


def _releasing_reviews(thread: Thread) -> QuerySet[Review]:
    """The thread's reviews for which the agent was sent anything but a rejection."""
    sent = Review.objects.filter(pause__thread=thread, pause__begun_at__isnull=False, pause__told_no=False)
    return sent.exclude(result=DecisionType.REJECT)


def could_release_action(pause: Pause, reviews: Sequence[Review], thread: Thread) -> bool:
    """Whether delivering the pause could let the agent act on an approval: its own, or a parallel pause's."""
    if not pause.told_no and any(review.result != DecisionType.REJECT for review in reviews):
        return True
    return _releasing_reviews(thread).filter(pause__checkpoint_id=pause.checkpoint_id).exists()


def may_deliver(pause: Pause, reviews: Sequence[Review], thread: Thread, *, now: datetime) -> bool:
    """Whether a ready pause may be delivered. If not, the thread is held or the pause is asked again.

    It sets `pause.told_no` and `thread.refusals`, which the caller saves.
    """
    stage = thread.agent.stage
    released = [review for review in reviews if review.result != DecisionType.REJECT]
    if not may_run(thread, now=now):
        return False
    if stage == Stage.INSPECT or (stage == Stage.SHADOW and not pause.can_say_no):
        return hold(thread, Hold.STAGE, now)
    # Even a no lets the step finish, and with it a parallel pause that was approved before.
    if stage == Stage.SHADOW and _releasing_reviews(thread).filter(pause__checkpoint_id=pause.checkpoint_id).exists():
        return hold(thread, Hold.STAGE, now)
    pause.told_no = stage == Stage.SHADOW and bool(released)
    could_act = stage != Stage.SHADOW and (released or not pause.can_say_no)
    if could_act and (cause := _why_lapsed(pause, released, stage, now)):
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


def _why_lapsed(pause: Pause, released: Sequence[Review], stage: str, now: datetime) -> str:
    if pause.decided_in_shadow:
        return "This was decided at the shadow stage, where no decision counts."
    if pause.expires_at and pause.expires_at <= now:
        return "The approval expired before it could be delivered."
    if stage != Stage.BOUNDED and any(review.decided_by == DecidedBy.RULE for review in released):
        return "A rule approved this, but the agent is no longer bounded."
    return ""


def hold(thread: Thread, why: Hold, now: datetime) -> bool:
    """Hold the thread. Returns False, for its callers to pass on."""
    thread.held_by = why
    thread.wake_at = None
    thread.retry_at = None
    thread.updated_at = now
    thread.save()
    return False


def _park(thread: Thread, now: datetime) -> bool:
    """Hold a thread that keeps asking after automatic refusals, until a manager lets it go on."""
    if thread.trouble != Trouble.PARKED:
        thread.trouble = Trouble.PARKED
        thread.cause = f"The agent has been refused automatically {MAX_REFUSALS} times in a row, and asks again."
        announce_trouble(thread, f"{thread} is parked. {thread.cause}", now=now)
    return hold(thread, Hold.PARKED, now)
