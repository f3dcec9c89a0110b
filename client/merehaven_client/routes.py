"""Merehaven's routes, and the waiting around them. `Client` and `AsyncClient` are its two faces."""

import math
import time
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, Unpack
from uuid import uuid4

import httpx

from .domain.values import JsonObject, to_json
from .errors import AlreadyTaken, NotDecided, Refused, Withdrawn
from .messages import to_send
from .replies import Request, Taken, Thread
from .transport import Transport

_WAIT_SECONDS = 55
"""Under the minute after which many proxies drop a silent connection."""


class About(TypedDict, total=False):
    """What a request or a thread can say of itself."""

    subject: str | None
    """The customer's id."""
    requested_by: str | None
    """The account of whoever asked for the action. They cannot decide its reviews."""
    reference: str | None
    """Your own id for it."""


class Asking(About, total=False):
    key: str | None
    """The same key and payload give the same request. Without one, each call makes a new request."""
    response_schema: JsonObject | None
    messages: Sequence[object] | None
    resumes: str | None
    origin: JsonObject | None


class Starting(About, total=False):
    key: str | None
    """The same key gives the same thread."""
    context: JsonObject | None
    configurable: JsonObject | None


class Finding(TypedDict, total=False):
    agent: str
    status: str
    reference: str
    resumes: str


class Routes:
    def __init__(self, transport: Transport) -> None:
        self.transport = transport

    async def ask(self, agent: str, payload: object, **more: Unpack[Asking]) -> Request:
        ours = {
            "agent": agent,
            "payload": to_json(payload),
            "key": more.get("key") or uuid4().hex,
            "messages": to_send(more.get("messages") or ()),
        }
        return Request.model_validate(await self.transport.post("requests/", {**more, **ours}))

    async def request(self, request_id: str, *, wait: float = 0, patience: float | None = None) -> Request:
        found = await self.transport.get(f"requests/{request_id}/", {"wait": wait}, patience=patience)
        return Request.model_validate(found)

    async def open_requests(self, **wanted: Unpack[Finding]) -> list[Request]:
        found: list[Request] = []
        cursor = ""
        while True:
            page = await self.transport.get("requests/", {**wanted, "cursor": cursor})
            found += map(Request.model_validate, page["results"])
            if not page["next"]:
                return found
            cursor = httpx.URL(page["next"]).params["cursor"]  # Behind a proxy, its host may not be ours to call.

    async def take(self, request_id: str, *, attempt: str | None = None, patience: float | None = None) -> Taken:
        body = {"attempt": attempt or uuid4().hex}
        found = await self.transport.post(f"requests/{request_id}/take/", body, patience=patience)
        return Taken.model_validate(found | body | {"request": request_id})

    async def take_if_ready(self, request_id: str, *, attempt: str | None = None) -> Taken | None:
        try:
            return await self.take(request_id, attempt=attempt)
        except Refused as refusal:
            if refusal.status != httpx.codes.CONFLICT:
                raise
            return None

    async def wait_and_take(self, request_id: str, *, timeout: float | None = None) -> Taken:
        """Wait for the answer and take it. A person may take hours, so it outlasts an outage until the `timeout`."""
        give_up_at = math.inf if timeout is None else time.monotonic() + timeout
        while True:
            left = max(0, give_up_at - time.monotonic())
            request = await self.request(request_id, wait=min(left, _WAIT_SECONDS), patience=left)
            require_answer_left(request)
            if request.status == "decided" and not request.held_by:
                try:
                    return await self.take(request_id, patience=max(left, self.transport.patience))
                except Refused as refusal:
                    if refusal.status != httpx.codes.CONFLICT:
                        raise
                    require_answer_left(await self.request(request_id, patience=left))
                    await self.transport.sleep(0.5)
            if time.monotonic() >= give_up_at:
                raise NotDecided(f"There was no answer within {timeout:g} s: {request.url}")

    async def withdraw(self, request_id: str, *, message: str = "", patience: float | None = None) -> Request:
        found = await self.transport.post(f"requests/{request_id}/withdraw/", {"message": message}, patience=patience)
        return Request.model_validate(found)

    async def report(self, request_id: str, report: Mapping[str, Any], *, patience: float | None = None) -> Request:
        found = await self.transport.post(f"requests/{request_id}/reports/", to_json(report), patience=patience)
        return Request.model_validate(found)

    async def start_thread(self, agent: str, input: object, **more: Unpack[Starting]) -> Thread:
        headers = {"Idempotency-Key": more.pop("key", None) or uuid4().hex}
        body = {**more, "agent": agent, "input": input}
        return Thread.model_validate(await self.transport.post("threads/", body, headers=headers))

    async def thread(self, thread_id: str, *, wait: float = 0) -> Thread:
        return Thread.model_validate(await self.transport.get(f"threads/{thread_id}/", {"wait": wait}))

    async def send_input(self, thread_id: str, input: object) -> Thread:
        found = await self.transport.post(f"threads/{thread_id}/input/", {"input": input}, is_repeatable=False)
        return Thread.model_validate(found)

    async def cancel_thread(self, thread_id: str, *, message: str = "") -> Thread:
        return Thread.model_validate(await self.transport.post(f"threads/{thread_id}/cancel/", {"message": message}))


def require_answer_left(request: Request) -> None:
    if request.status == "withdrawn":
        raise Withdrawn(f"The request was withdrawn. {request.cause}")
    if request.status == "taken":
        raise AlreadyTaken(f"An earlier attempt has taken the answer: {request.url} {request.cause}".strip())
