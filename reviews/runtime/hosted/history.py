"""Reading a hosted thread's history for a page. Only its project can, so the web process asks a worker."""

import time
from typing import Any
from uuid import UUID

from ...core import background, turns
from ...domain.threads import Checkpoint, Edge
from ...models import HistoryRequest, Thread
from ...runner import wire
from ..base import RunFailed, Unreachable

_TAKEN_WITHIN_SECONDS = 3
_READ_WITHIN_SECONDS = 30
_TAKEN = b""


class AskedOfAWorker:
    """A thread's history and edges, both from one request."""

    def __init__(self, thread: Thread) -> None:
        self._thread = thread
        self._edges: list[Edge] = []

    def history(self, limit: int) -> list[Checkpoint]:
        request = HistoryRequest.objects.create(thread=self._thread, limit=limit)
        try:
            background.enqueue(background.READ, request.pk, agent=self._thread.agent, version=self._thread.version)
            problem, history, self._edges = _await_reply(request.pk)
        finally:
            request.delete()
        if problem:
            raise Unreachable(problem)
        return list(history)

    def edges(self) -> list[Edge]:
        return self._edges


def _await_reply(request_id: UUID) -> Any:
    began_at = time.monotonic()
    pause = 0.01
    while not (reply := HistoryRequest.objects.filter(pk=request_id).values_list("reply", flat=True).first()):
        if time.monotonic() - began_at > (_TAKEN_WITHIN_SECONDS if reply is None else _READ_WITHIN_SECONDS):
            raise Unreachable("No worker that has this agent’s project has answered, so its steps cannot be shown.")
        with turns.waiting():
            time.sleep(pause := min(pause * 1.3, 0.25))
    return wire.unpack(bytes(reply))


def answer(request_id: UUID) -> None:
    """In a worker, read what a page has asked for."""
    from .runtime import HostedRuntime

    waiting = HistoryRequest.objects.filter(pk=request_id)
    if (request := waiting.select_related("thread__agent").defer("thread__values").first()) is None:
        return
    waiting.update(reply=_TAKEN)
    try:
        with HostedRuntime(request.thread.agent, request.thread.version).read(request.thread) as reader:
            reply = ["", reader.history(request.limit), reader.edges()]
    except (RunFailed, Unreachable) as error:
        reply = [str(error), [], []]
    waiting.update(reply=wire.pack(reply))
