"""The client for asyncio. `Client` has the same methods."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, suppress
from typing import Any, Self, Unpack

import httpx

from .event_stream import Following
from .replies import Event, Request, Taken, Thread
from .routes import Asking, Finding, Routes, Starting
from .transport import AsyncTransport


class AsyncClient:
    """Calls Merehaven as a service. Tasks of one loop can share one. A failed call is tried for `patience` seconds."""

    def __init__(self, url: str | None = None, token: str | None = None, *, patience: float = 30) -> None:
        self._transport = AsyncTransport(url, token, patience)
        self.routes = Routes(self._transport)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._transport.http.aclose()

    async def ask(self, agent: str, payload: object, **more: Unpack[Asking]) -> Request:
        """Ask for a review. `payload` is an interrupt's value, in any dialect."""
        return await self.routes.ask(agent, payload, **more)

    async def request(self, request_id: str, *, wait: float = 0) -> Request:
        """Read a request's status, waiting up to `wait` seconds for an answer that can be taken."""
        return await self.routes.request(request_id, wait=wait)

    async def open_requests(self, **wanted: Unpack[Finding]) -> list[Request]:
        """This service's requests that have not ended, oldest first."""
        return await self.routes.open_requests(**wanted)

    async def take(self, request_id: str, *, attempt: str | None = None) -> Taken:
        """Take the answer now. Raises Refused if there is none for this attempt."""
        return await self.routes.take(request_id, attempt=attempt)

    async def wait_and_take(self, request_id: str, *, timeout: float | None = None) -> Taken:
        """Wait for the answer, and take it. Raises Withdrawn, AlreadyTaken or NotDecided if there is none."""
        return await self.routes.wait_and_take(request_id, timeout=timeout)

    async def withdraw(self, request_id: str, *, message: str = "") -> Request:
        return await self.routes.withdraw(request_id, message=message)

    async def report(self, request_id: str, report: Mapping[str, Any]) -> Request:
        """Say what came of an answer: an effect or an outcome, as the gate writes them."""
        return await self.routes.report(request_id, report)

    async def start_thread(self, agent: str, input: object, **more: Unpack[Starting]) -> Thread:
        """Start a thread of a hosted or remote agent."""
        return await self.routes.start_thread(agent, input, **more)

    async def thread(self, thread_id: str, *, wait: float = 0) -> Thread:
        """Read a thread, waiting up to `wait` seconds for it to need a person or to end."""
        return await self.routes.thread(thread_id, wait=wait)

    async def send_input(self, thread_id: str, input: object) -> Thread:
        """Send a further message. It has no key, so it is never sent again once it may have arrived."""
        return await self.routes.send_input(thread_id, input)

    async def cancel_thread(self, thread_id: str, *, message: str = "") -> Thread:
        return await self.routes.cancel_thread(thread_id, message=message)

    async def events(self, thread_id: str) -> AsyncIterator[Event]:
        """Follow a thread's tokens, steps and changes of status, through its reviews, until it ends."""
        following = Following(self._transport, thread_id)
        while True:
            request = following.next_request()
            with suppress(httpx.TransportError):
                reply = await self._transport.http.send(request, stream=True)
                async with aclosing(reply):
                    if reply.is_success:
                        async for chunk in reply.aiter_bytes():
                            for event in following.events_in(chunk):
                                yield event
                    else:
                        await reply.aread()
                        following.check(reply)
            if following.has_ended:
                return
            await asyncio.sleep(1)
