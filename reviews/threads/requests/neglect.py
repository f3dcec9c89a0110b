"""Putting a request on Needs attention when its agent does not take the answer, or does not report on it."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from ...controls.alarms import demote_if_bounded
from ...domain.words import label
from ...models import AgentRequest, PauseStatus, Thread, ThreadStatus, Trouble
from ...notifications.call_managers import announce_trouble

_AT_ONCE = 100
_ANSWERED = (PauseStatus.READY, PauseStatus.APPLIED)
_CAUSES = {
    Trouble.NOT_TAKEN: "It is decided, but the agent has not taken the answer. Check that the agent is running.",
    Trouble.NOT_REPORTED: "The agent took the answer, and has not said what came of it. It may have acted.",
    Trouble.OUTCOME_UNKNOWN: "The agent took the answer, and does not know whether it acted.",
}


def due_after_grace(now: datetime) -> datetime:
    return now + timedelta(seconds=settings.MEREHAVEN_REQUEST_GRACE_SECONDS)


def neglected(now: datetime) -> QuerySet[Thread]:
    return Thread.objects.filter(request__due_at__lte=now)


def flag_neglected(*, now: datetime) -> None:
    for thread_id in neglected(now).values_list("pk", flat=True)[:_AT_ONCE]:
        with transaction.atomic():
            locking = Thread.objects.select_for_update(no_key=True, skip_locked=True).defer("values")
            thread = locking.filter(pk=thread_id).first()
            if thread and AgentRequest.objects.filter(thread=thread, due_at__lte=now).update(due_at=None):
                _flag_late(thread, now)


def _flag_late(thread: Thread, now: datetime) -> None:
    if thread.status == ThreadStatus.RUNNING:
        flag(thread, Trouble.NOT_REPORTED, now=now)
    elif not thread.held_by and thread.pauses.filter(status__in=_ANSWERED).exists():
        flag(thread, Trouble.NOT_TAKEN, now=now)


def flag(thread: Thread, trouble: Trouble, *, detail: str = "", now: datetime) -> None:
    """Put a locked request's thread on Needs attention, and tell its managers."""
    is_news = thread.trouble != trouble
    thread.trouble = trouble
    thread.cause = f"{_CAUSES[trouble]} {detail}".strip()
    thread.updated_at = now
    thread.save()
    if is_news:
        announce_trouble(thread, f"{thread} of {thread.agent} needs attention ({label(trouble).lower()}).", now=now)
    if trouble is Trouble.OUTCOME_UNKNOWN:
        demote_if_bounded(thread.agent, "It does not know whether it acted on an answer.", now=now)


def doubt_second_takes(*, now: datetime) -> None:
    """After a restore: an answer that a manager had let be taken again may have been, so a manager must look again."""
    for thread in Thread.objects.filter(status=ThreadStatus.WAITING, request__taken_at__isnull=False):
        doubt_again(thread, "It may have taken it again since the backup.", now=now)


def doubt_again(thread: Thread, why: str, *, now: datetime) -> None:
    """Take back a manager's leave to try again."""
    thread.status = ThreadStatus.RUNNING
    thread.held_by = ""
    flag(thread, Trouble.NOT_REPORTED, detail=why, now=now)
