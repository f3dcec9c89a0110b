"""A thread's tokens, steps and changes of status, as server-sent events."""

import json
import time
from collections.abc import Iterator
from uuid import UUID

from ..core import turns
from ..domain.values import Json
from ..models import Thread, ThreadEvent, ThreadStatus
from .waiting import watching

LONGEST_SECONDS = 600
"""A stream then ends, so that its caller's right to it is checked again. Clients reconnect by themselves."""
_KEEP_ALIVE_SECONDS = 10
_AT_ONCE = 500
_ENDINGS = (ThreadStatus.FINISHED, ThreadStatus.CANCELLED, ThreadStatus.FAILED)


def ask_for_tokens(thread: Thread) -> None:
    """Have the thread's chat models stream from their next call on."""
    if not thread.is_streamed:
        Thread.objects.filter(pk=thread.pk).update(is_streamed=True)


def stream(thread_id: UUID, *, after: int | None) -> Iterator[str]:
    """Yield the events after this one, or those of the latest run, until the thread has ended."""
    for text in _texts(thread_id, after):
        with turns.waiting():  # A caller who has stopped reading must keep no page waiting.
            yield text


def _texts(thread_id: UUID, after: int | None) -> Iterator[str]:
    give_up_at = time.monotonic() + LONGEST_SECONDS
    events = ThreadEvent.objects.filter(thread=thread_id).order_by("pk")
    last_id = _before_latest_run(thread_id) if after is None else after
    told = None
    with watching(thread_id) as watcher:
        while time.monotonic() < give_up_at:
            # The thread first: whatever led to this status is then among the events.
            thread = Thread.objects.only("status", "wake_at").get(pk=thread_id)
            found = list(events.filter(pk__gt=last_id)[:_AT_ONCE])
            if found:
                last_id = found[-1].pk
                told = next((each.data["status"] for each in reversed(found) if each.kind == "status"), told)
                yield "".join(_as_text(each.kind, each.data, each.pk) for each in found)
            elif told != thread.status and (told or after is None or thread.status in _ENDINGS):
                told = thread.status  # It has no event: it is new, or in a batch, or its events have expired.
                yield _as_text("status", {"status": thread.status}, None)
            elif thread.status in _ENDINGS and thread.is_at_rest:
                return
            else:
                yield ":\n\n"  # A comment. Writing it is how we find that the caller has gone.
                watcher.wait(_KEEP_ALIVE_SECONDS)


def _before_latest_run(thread_id: UUID) -> int:
    changes = ThreadEvent.objects.filter(thread=thread_id, kind="status").order_by("-pk")
    beginnings = (each.pk for each in changes if each.data["status"] in (ThreadStatus.QUEUED, ThreadStatus.RUNNING))
    return next(beginnings, 1) - 1


def _as_text(kind: str, data: Json, event_id: int | None) -> str:
    numbered = "" if event_id is None else f"id: {event_id}\n"
    return f"{numbered}event: {kind}\ndata: {json.dumps(data)}\n\n"
