"""What a manager or an admin can do about a thread that needs attention."""

from datetime import datetime
from uuid import UUID

from django.db import transaction

from ..core import background
from ..core.access import get_visible, require, threads_for
from ..core.locks import lock_thread
from ..core.messages import check_message
from ..core.receipts import append
from ..core.responsibility import team_names, teams_of_agent
from ..domain.errors import Conflict, NotAllowed
from ..domain.roles import INTERVENERS, MANAGERS
from ..domain.steps import Finding, UnfinishedStep
from ..domain.values import JsonObject
from ..domain.words import label
from ..models import (
    UNDELIVERED,
    UNSETTLED,
    Acting,
    Alarm,
    PauseStatus,
    Person,
    Precedence,
    ReceiptKind,
    Review,
    Run,
    RunKind,
    RunStatus,
    Thread,
    ThreadStatus,
    Trouble,
)
from ..notifications.notify import clear_notifications
from .attempts import next_work
from .cancel import begin_cancelling
from .findings import record_finding
from .pauses import end_pause
from .queries.attention import Remedy, alarms_for, may_clear, remedies
from .queries.unfinished import approvals_behind
from .requests.settle import settle

_SUMMARIES = {
    Finding.DID_NOT_ACT: "It did not act, so it runs again",
    Finding.ACTED: "It acted, so the thread goes on without it",
}


def intervene(
    *,
    thread_id: UUID,
    remedy: Remedy,
    message: str = "",
    attempt: str = "",
    result: str = "",
    goes_to: str = "",
    by: Person,
    now: datetime,
) -> Thread:
    """Apply a remedy to a thread.

    For a step that may have acted, `attempt` names it. `result` and `goes_to` are what it would have returned.
    """
    require(by, INTERVENERS)
    check_message(message)
    with transaction.atomic():
        thread = lock_thread(thread_id)
        get_visible(threads_for(by), thread_id)  # Under the lock, since a new review can make it another team's.
        if remedy not in remedies(thread):
            raise Conflict(f"“{label(remedy)}” does not apply to {thread}, which is {thread.status}.")
        if thread.trouble in UNSETTLED:
            settle(thread, remedy, message=message, by=by, now=now)
            return thread
        step = None
        if thread.trouble == Trouble.MAY_HAVE_ACTED and remedy is not Remedy.CANCEL:
            finding = Finding.ACTED if remedy is Remedy.GO_ON_WITHOUT else Finding.DID_NOT_ACT
            step = record_finding(thread, attempt=attempt, finding=finding, result=result, goes_to=goes_to)
        _append_receipt(thread, remedy, step, message, by, now)
        if remedy is Remedy.CANCEL:
            begin_cancelling(thread, f"{by} cancelled the thread.", now=now)
        elif thread.trouble == Trouble.PARKED:
            _unpark(thread, now)
        elif step and not all(each.finding for each in thread.unfinished):
            thread.save()  # It waits until every step has been looked into.
        else:
            _restart(thread, remedy, by, now)
    return thread


def _append_receipt(
    thread: Thread, remedy: Remedy, step: UnfinishedStep | None, message: str, by: Person, now: datetime
) -> None:
    summary = label(remedy)
    details: JsonObject = {"change": remedy, "trouble": thread.trouble, "cause": thread.cause, "message": message}
    if step and step.finding:
        summary = summary if remedy is Remedy.ASK_AGAIN else _SUMMARIES[step.finding]
        details |= {"step": step.node, "calls": step.calls, "finding": step.finding, "result": step.result}
        if step.goes_to:
            details["goes_to"] = step.goes_to
    review = _review_in_doubt(thread, step)
    append(ReceiptKind.INTERVENTION, f"{summary}: {thread}", details, by=by, at=now, thread=thread, review=review)


def _review_in_doubt(thread: Thread, step: UnfinishedStep | None) -> Review | None:
    """The review whose approval the step may have acted on, so that its page can say what was found."""
    if thread.trouble != Trouble.MAY_HAVE_ACTED:
        return None
    steps = [step] if step else [each for each in thread.unfinished if not each.finding]
    approvals = approvals_behind(steps[0], thread, Review.objects.all()) if steps else []
    return approvals[0].review if approvals else None


def _unpark(thread: Thread, now: datetime) -> None:
    thread.pauses.filter(status__in=UNDELIVERED).update(refusals_before=0)
    thread.refusals = 0
    thread.trouble = ""
    thread.cause = ""
    clear_notifications(thread, now=now)
    background.wake(thread, Precedence.DELIVERY, now=now)


def _restart(thread: Thread, remedy: Remedy, by: Person, now: datetime) -> None:
    if remedy is Remedy.GO_ON:
        Run.objects.create(thread=thread, kind=RunKind.WAIVE, created_at=now)
    elif remedy is not Remedy.ASK_AGAIN:
        _retry(thread, now)
    elif thread.trouble in (Trouble.NO_LONGER_ASKS, Trouble.KEEPS_CHANGING):
        # The question still stands in the checkpoint, so nothing needs to run.
        thread.runs.filter(status=RunStatus.BEGUN).update(status=RunStatus.DROPPED)
        thread.needs_reading = True
    else:
        _ask_again(thread, by, now)
    if thread.acting or remedy is Remedy.GO_ON:
        thread.acting = Acting.RECORDED
    thread.status = ThreadStatus.QUEUED
    thread.trouble = ""
    thread.cause = ""
    thread.attempts = 0
    thread.misses = 0
    thread.retries += 1
    thread.retry_at = None
    clear_notifications(thread, now=now)
    background.wake(thread, Precedence.DELIVERY, now=now)


def _retry(thread: Thread, now: datetime) -> None:
    """Queue the failed delivery or run again. The worker treats it like any attempt that was cut short."""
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
        alarm = get_visible(alarms_for(by), alarm_id)
        if not may_clear(by, alarm):
            assert alarm.agent is not None
            teams = team_names(teams_of_agent(alarm.agent))
            raise NotAllowed(f"Only a manager of {teams} can clear an alarm on {alarm.agent}.")
        if Alarm.objects.filter(pk=alarm.pk, cleared_at=None).update(cleared_at=now, cleared_by=by):
            clear_notifications(alarm.thread or "/attention/", part=f"alarm-{alarm.pk}", now=now)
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
