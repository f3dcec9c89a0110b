"""Reading a cancelled or failed thread again, once another client of its Agent Server has changed it."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from ..core.locks import lock_thread
from ..core.receipts import append
from ..domain.threads import ThreadState
from ..models import ActorType, PauseStatus, ReceiptKind, RunStatus, Thread, ThreadStatus
from ..notifications.notify import clear_notifications
from ..runtime.base import ThreadRunner
from .pauses import end_pause

_MOVED_ON = "Another client of the Agent Server has moved the thread on."


def revive_if_moved(thread: Thread, runner: ThreadRunner) -> None:
    """Queue an ended thread for reading if it has moved on. The caller holds the lease."""
    state = runner.state()
    with transaction.atomic():
        locked = lock_thread(thread.pk)
        if locked.status != thread.status:  # A manager has been quicker.
            return
        if _is_alive_again(locked, state):
            _revive(locked, state, timezone.now())
        else:
            locked.needs_reading = locked.remote_updated_at != thread.remote_updated_at
        locked.save()


def _is_alive_again(thread: Thread, state: ThreadState) -> bool:
    """Whether the thread has moved on. A pause that it already had does not count, or a rejected one would return."""
    if state.error:
        return False
    has_moved = state.position > thread.position
    known = set(thread.pauses.values_list("interrupt_id", flat=True))
    if any(each.id not in known and (has_moved or not each.is_breakpoint) for each in state.interrupts):
        return True
    return thread.status == ThreadStatus.FAILED and has_moved


def _revive(thread: Thread, state: ThreadState, now: datetime) -> None:
    details = {"change": "moved_on_elsewhere", "trouble": thread.trouble, "cause": thread.cause}
    append(ReceiptKind.INTERVENTION, f"Taken up again: {thread}", details, by=ActorType.SYSTEM, at=now, thread=thread)
    for pause in thread.pauses.filter(status=PauseStatus.FAILED):
        end_pause(pause, PauseStatus.STALE, f"The agent failed on this answer. {_MOVED_ON}", thread=thread, now=now)
    thread.runs.filter(status__in=[RunStatus.QUEUED, RunStatus.BEGUN]).update(status=RunStatus.DROPPED)
    clear_notifications(thread, now=now)
    thread.status = ThreadStatus.QUEUED
    thread.trouble = ""
    thread.cause = ""
    thread.position = state.position
    thread.waits_at = list(state.waits_at)
