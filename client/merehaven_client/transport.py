"""Calling Merehaven over HTTP, with retries.

The client's logic is written once, as coroutines. `BlockingTransport` never suspends one, so `finish` can run it to its
end with no event loop.
"""

import asyncio
import math
import os
import random
import time
from abc import ABC, abstractmethod
from collections.abc import Coroutine, Mapping
from typing import Any, TypeVar

import httpx

from .domain.values import Json, JsonObject
from .errors import MerehavenError, Refused, Unreachable

T = TypeVar("T")

_REPLY_SECONDS = 30
_CONNECT_SECONDS = 5
_LONGEST_PAUSE = 5
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout)


def finish(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine that never suspends."""
    try:
        work.send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    raise AssertionError("only an async transport suspends")


def _options(url: str | None, token: str | None) -> dict[str, Any]:
    url = (url or os.environ.get("MEREHAVEN_URL", "")).strip()
    token = (token or os.environ.get("MEREHAVEN_TOKEN", "")).strip()
    if not url.lower().startswith(("http://", "https://")):
        raise MerehavenError("Set MEREHAVEN_URL to Merehaven’s address, such as http://127.0.0.1:8000.")
    if not (token and token.isascii() and token.isprintable()):
        raise MerehavenError("Set MEREHAVEN_TOKEN to a service’s token. An admin gets one from “Connect an agent”.")
    return {
        "base_url": url.rstrip("/").removesuffix("/api/v1") + "/api/v1/",
        "headers": {"Authorization": f"Bearer {token}"},
        "timeout": httpx.Timeout(_REPLY_SECONDS, connect=_CONNECT_SECONDS),
        # Each caller who waits holds a connection, and none may have to queue behind those.
        "limits": httpx.Limits(max_connections=None, max_keepalive_connections=20, keepalive_expiry=1),
    }


class Transport(ABC):
    http: httpx.Client | httpx.AsyncClient
    patience: float
    """For how many seconds a call is tried again."""

    @abstractmethod
    async def send(self, request: httpx.Request) -> httpx.Response: ...

    @abstractmethod
    async def sleep(self, seconds: float) -> None: ...

    async def get(self, path: str, query: Mapping[str, Any], *, patience: float | None = None) -> Json:
        given = {name: value for name, value in query.items() if value}
        timeout = httpx.Timeout(_REPLY_SECONDS + given.get("wait", 0), connect=_CONNECT_SECONDS)
        request = self.http.build_request("GET", path, params=given, timeout=timeout)
        return await self._call(request, is_repeatable=True, patience=patience)

    async def post(
        self,
        path: str,
        body: JsonObject,
        *,
        headers: Mapping[str, str] | None = None,
        is_repeatable: bool = True,
        patience: float | None = None,
    ) -> Json:
        given = {name: value for name, value in body.items() if value is not None}
        request = self.http.build_request("POST", path, json=given, headers=headers)
        return await self._call(request, is_repeatable=is_repeatable, patience=patience)

    async def _call(self, request: httpx.Request, *, is_repeatable: bool, patience: float | None) -> Json:
        """Send a request until it is answered. One that may not be repeated is sent again only if it never arrived."""
        give_up_at = math.inf
        pause = 0.1
        while True:
            try:
                reply = await self.send(request)
            except httpx.TransportError as error:
                cause = f"{type(error).__name__}: {error}".removesuffix(": ")
                may_have_arrived = not isinstance(error, _NEVER_SENT)
            else:
                if not is_passing_failure(reply):
                    return content_of(reply)
                cause = f"it answered {reply.status_code}"
                may_have_arrived = reply.status_code != httpx.codes.TOO_MANY_REQUESTS
                pause = max(pause, _seconds_asked_for(reply))
            give_up_at = min(give_up_at, time.monotonic() + (self.patience if patience is None else patience))
            if may_have_arrived and not is_repeatable:
                raise Unreachable(f"{self.address} may or may not have received this ({cause}).")
            if (left := give_up_at - time.monotonic()) <= 0:
                raise Unreachable(f"Merehaven could not be reached at {self.address} ({cause}).")
            await self.sleep(min(left, pause * random.uniform(1, 1.5)))
            pause = min(2 * pause, _LONGEST_PAUSE)

    @property
    def address(self) -> str:
        url = self.http.base_url
        return f"{url.scheme}://{url.netloc.decode()}"


def is_passing_failure(reply: httpx.Response) -> bool:
    return reply.is_server_error or reply.status_code == httpx.codes.TOO_MANY_REQUESTS


def _seconds_asked_for(reply: httpx.Response) -> int:
    asked = reply.headers.get("Retry-After", "")
    return min(int(asked), 60) if asked.isdecimal() else 0


def content_of(reply: httpx.Response) -> Json:
    """A reply's JSON. Raises Refused for a refusal, and for a reply that is not Merehaven's."""
    if "json" not in reply.headers.get("Content-Type", ""):
        detail = f"{reply.url.path} answered {reply.status_code} with no JSON. Check MEREHAVEN_URL, and any proxy."
        raise Refused(detail, reply.status_code)
    content = reply.json()
    if not reply.is_success:
        problem = content if isinstance(content, dict) else {}
        raise Refused(str(problem.get("detail", content)), reply.status_code, problem.get("errors"))
    return content


class BlockingTransport(Transport):
    http: httpx.Client

    def __init__(self, url: str | None, token: str | None, patience: float) -> None:
        self.http = httpx.Client(**_options(url, token))
        self.patience = patience

    async def send(self, request: httpx.Request) -> httpx.Response:
        return self.http.send(request)

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


class AsyncTransport(Transport):
    http: httpx.AsyncClient

    def __init__(self, url: str | None, token: str | None, patience: float) -> None:
        self.http = httpx.AsyncClient(**_options(url, token))
        self.patience = patience

    async def send(self, request: httpx.Request) -> httpx.Response:
        return await self.http.send(request)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
