"""Closing a request when its thread ends, and telling its service."""

from datetime import datetime

from ...models import AgentRequest, Thread, ThreadStatus
from ...notifications.events import Event
from ...notifications.notify import tell_service


def close_request(thread: Thread, *, now: datetime) -> None:
    AgentRequest.objects.filter(thread=thread).update(is_open=False, is_under_way=False, due_at=None)
    if thread.status == ThreadStatus.CANCELLED:
        tell_service(Event.REQUEST_WITHDRAWN, f"The request of {thread} was withdrawn.", thread=thread, now=now)
