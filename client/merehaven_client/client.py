"""The client for code that blocks. `AsyncClient` has the same methods."""

import time
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from typing import Any, Self, Unpack

import httpx

from .event_stream import Following
from .replies import Event, Request, Taken, Thread
from .routes import Asking, Finding, Routes, Starting
from .transport import BlockingTransport, finish


class Client:
    """Calls Merehaven as a service. Threads can share one. A failed call is tried for `patience` seconds."""

    def __init__(self, url: str | None = None, token: str | None = None, *, patience: float = 30) -> None:
        self._transport = BlockingTransport(url, token, patience)
        self.routes = Routes(self._transport)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.http.close()

    def ask(self, agent: str, payload: object, **more: Unpack[Asking]) -> Request:
        """Ask for a review. `payload` is an interrupt's value, in any dialect."""
        return finish(self.routes.ask(agent, payload, **more))

    def request(self, request_id: str, *, wait: float = 0) -> Request:
        """Read a request's status, waiting up to `wait` seconds for an answer that can be taken."""
        return finish(self.routes.request(request_id, wait=wait))

    def open_requests(self, **wanted: Unpack[Finding]) -> list[Request]:
        """This service's requests that have not ended, oldest first."""
        return finish(self.routes.open_requests(**wanted))

    def take(self, request_id: str, *, attempt: str | None = None) -> Taken:
        """Take the answer now. Raises Refused if there is none for this attempt."""
        return finish(self.routes.take(request_id, attempt=attempt))

    def wait_and_take(self, request_id: str, *, timeout: float | None = None) -> Taken:
        """Wait for the answer, and take it. Raises Withdrawn, AlreadyTaken or NotDecided if there is none."""
        return finish(self.routes.wait_and_take(request_id, timeout=timeout))

    def withdraw(self, request_id: str, *, message: str = "") -> Request:
        return finish(self.routes.withdraw(request_id, message=message))

    def report(self, request_id: str, report: Mapping[str, Any]) -> Request:
        """Say what came of an answer: an effect or an outcome, as the gate writes them."""
        return finish(self.routes.report(request_id, report))

    def start_thread(self, agent: str, input: object, **more: Unpack[Starting]) -> Thread:
        """Start a thread of a hosted or remote agent."""
        return finish(self.routes.start_thread(agent, input, **more))

    def thread(self, thread_id: str, *, wait: float = 0) -> Thread:
        """Read a thread, waiting up to `wait` seconds for it to need a person or to end."""
        return finish(self.routes.thread(thread_id, wait=wait))

    def send_input(self, thread_id: str, input: object) -> Thread:
        """Send a further message. It has no key, so it is never sent again once it may have arrived."""
        return finish(self.routes.send_input(thread_id, input))

    def cancel_thread(self, thread_id: str, *, message: str = "") -> Thread:
        return finish(self.routes.cancel_thread(thread_id, message=message))

    def events(self, thread_id: str) -> Iterator[Event]:
        """Follow a thread's tokens, steps and changes of status, through its reviews, until it ends."""
        following = Following(self._transport, thread_id)
        while True:
            request = following.next_request()
            with suppress(httpx.TransportError):
                reply = self._transport.http.send(request, stream=True)
                with closing(reply):
                    if reply.is_success:
                        for chunk in reply.iter_bytes():
                            yield from following.events_in(chunk)
                    else:
                        reply.read()
                        following.check(reply)
            if following.has_ended:
                return
            time.sleep(1)
