"""Closing a request when its thread ends, and telling its service."""

from datetime import datetime

from django.db import transaction

from ...models import AgentRequest, PauseStatus, Thread, ThreadStatus
from ...notifications.events import Event
from ...notifications.notify import tell_service


def close_request(thread: Thread, *, now: datetime) -> None:
    free_for_siblings(thread, now=now)
    AgentRequest.objects.filter(thread=thread).update(is_open=False)
    if thread.status == ThreadStatus.CANCELLED:
        tell_service(Event.REQUEST_WITHDRAWN, f"The request of {thread} was withdrawn.", thread=thread, now=now)


def free_for_siblings(thread: Thread, *, now: datetime) -> None:
    """Note that no attempt is using this request's answer, so that another for the same thread can be offered."""
    request = AgentRequest.objects.get(thread=thread)
    AgentRequest.objects.filter(pk=request.pk).update(is_under_way=False, due_at=None)
    if request.is_under_way and request.resumes:
        siblings = Thread.objects.filter(agent=request.agent_id, request__resumes=request.resumes)
        ready = siblings.filter(pauses__status=PauseStatus.READY, wake_at=None)
        transaction.on_commit(lambda: ready.update(wake_at=now))  # Not sooner: only one thread is locked at a time.
