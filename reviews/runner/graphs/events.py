"""A run's tokens and steps, sent to the worker in small batches for callers who follow the thread."""

import asyncio
import threading
import time
from concurrent.futures import Future
from contextvars import Context

from ...domain.values import JsonObject, to_json
from ..link import Worker
from ..messages import Opening

_GATHERING_SECONDS = 0.05


class Events:
    def __init__(self, opening: Opening, worker: Worker, loop: asyncio.AbstractEventLoop) -> None:
        self.is_on = opening.has_events
        self._worker = worker
        self._loop = loop
        self._listener_due_at = time.monotonic() + opening.listener_due_in
        self._lock = threading.Lock()
        self._unsent: list[tuple[str, JsonObject]] = []
        self._is_sending = False

    def add(self, kind: str, data: JsonObject) -> None:
        if not self.is_on:
            return
        with self._lock:
            self._unsent.append((kind, to_json(data)))
            if not self._is_sending:
                self._is_sending = True
                self._send_soon()

    def take_unsent(self) -> list[tuple[str, JsonObject]]:
        with self._lock:
            unsent = self._unsent
            self._unsent = []
        return unsent

    def _send_soon(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.call_later, _GATHERING_SECONDS, self._send, context=Context())

    def _send(self) -> None:
        """Send what has gathered. The next batch waits until the worker has stored this one."""
        with self._lock:
            unsent = self._unsent
            self._unsent = []
            self._is_sending = bool(unsent)
        if unsent:
            self._worker.request("add_events", unsent).add_done_callback(lambda _: self._send_soon())

    def is_listened_to(self) -> Future[bool]:
        """Whether a caller wants the thread's tokens. One who has only just started it is given time to say so."""
        answer: Future[bool] = Future()
        answer.set_running_or_notify_cancel()

        def ask() -> None:
            asked = self._worker.request("is_streamed")
            asked.add_done_callback(lambda _: answer.set_result(not asked.exception() and bool(asked.result())))

        wait = self._listener_due_at - time.monotonic()
        if not self.is_on:
            answer.set_result(False)
        elif wait > 0:
            threading.Timer(wait, ask).start()  # Not on the loop, which the caller may be blocking.
        else:
            ask()
        return answer
