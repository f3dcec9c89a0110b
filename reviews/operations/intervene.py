"""What a manager or an admin can do about a thread that needs attention."""

from datetime import datetime
from uuid import UUID

from django.db import transaction

from ..domain.errors import Conflict
from ..domain.roles import INTERVENERS, MANAGERS
from ..domain.words import label
from ..ledger.append import append
from ..models import UNDELIVERED, Alarm, PauseStatus, Person, ReceiptKind, Run, RunKind, RunStatus, Thread, ThreadStatus
from ..queries.access import one, require, threads_for
from ..queries.attention import Remedy, alarms_for, remedies
from . import doorbell
from .attempts import close_down, next_work
from .locks import lock_thread
from .messages import check_message
from .notify import retire
from .pauses import end_pause


def intervene(*, thread_id: UUID, remedy: Remedy, message: str = "", by: Person, now: datetime) -> Thread:
    require(by, INTERVENERS)
    check_message(message)
    one(threads_for(by), thread_id)
    with transaction.atomic():
        thread = lock_thread(thread_id)
        if remedy not in remedies(thread):
            raise Conflict(f"“{label(remedy)}” does not apply to {thread}, which is {thread.status}.")
        details = {"change": remedy, "trouble": thread.trouble, "cause": thread.cause, "message": message}
        append(ReceiptKind.INTERVENTION, f"{label(remedy)}: {thread}", details, by=by, at=now, thread=thread)
        if remedy is Remedy.CANCEL:
            close_down(thread, f"{by} cancelled the thread.", now=now)
            return thread
        if remedy is Remedy.GO_ON:
            thread.pauses.filter(status__in=UNDELIVERED).update(refusals_before=0)
            thread.refusals, thread.trouble, thread.cause = 0, "", ""
            doorbell.wake(thread, doorbell.DELIVER, now=now)
            return thread
        if remedy is Remedy.RETRY:
            _retry(thread, now)
        else:
            _ask_again(thread, by, now)
        thread.status, thread.trouble, thread.cause = ThreadStatus.QUEUED, "", ""
        thread.attempts, thread.misses, thread.retries, thread.retry_at = 0, 0, thread.retries + 1, None
        doorbell.wake(thread, doorbell.DELIVER, now=now)
    return thread


def _retry(thread: Thread, now: datetime) -> None:
    """Take up whatever failed where it stopped. It is settled first, like any attempt cut short."""
    thread.pauses.filter(status=PauseStatus.FAILED).update(status=PauseStatus.DELIVERING, cause="", ended_at=None)
    work = next_work(thread)
    if work is None or work.status not in (PauseStatus.DELIVERING, RunStatus.BEGUN):
        Run.objects.create(thread=thread, kind=RunKind.CONTINUE, created_at=now)


def _ask_again(thread: Thread, by: Person, now: datetime) -> None:
    for pause in thread.pauses.filter(status=PauseStatus.FAILED):
        cause = "The agent failed on this answer, and may have acted. The question was asked again."
        end_pause(pause, PauseStatus.STALE, cause, thread=thread, now=now, by=by)
    Run.objects.create(thread=thread, kind=RunKind.ASK_AGAIN, created_at=now)


def clear_alarm(*, alarm_id: UUID, message: str, by: Person, now: datetime) -> None:
    require(by, MANAGERS)
    check_message(message, required=True)
    with transaction.atomic():
        alarm = one(alarms_for(by), alarm_id)
        if Alarm.objects.filter(pk=alarm.pk, cleared_at=None).update(cleared_at=now, cleared_by=by):
            retire(alarm.thread or "/attention/", part=f"alarm-{alarm.pk}", now=now)
            details = {"change": "alarm_cleared", "alarm": alarm.text, "message": message}
            append(
                ReceiptKind.INTERVENTION,
                "Alarm cleared",
                details,
                by=by,
                at=now,
                thread=alarm.thread,
                agent_id=alarm.agent_id,
            )
