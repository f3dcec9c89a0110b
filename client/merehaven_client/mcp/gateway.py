"""One client's connection to the server. Everything passes through, except that each tool call is first reviewed."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from uuid import uuid4

from ..domain.values import JsonObject
from . import jsonrpc
from .calls import Call, Desk
from .jsonrpc import Message, Receive, error_for, is_reply, is_request, key_of, meta_of, part_of
from .servers import Server

_LISTING_SECONDS = 10
_MOST_PAGES = 100
_DRAIN_SECONDS = 60
_LAST_REPORT_SECONDS = 10


class Gateway:
    def __init__(self, desk: Desk, connect: Callable[[Receive], Server], to_client: Receive) -> None:
        self.to_client = to_client
        self._desk = desk
        self._calls: dict[str, tuple[Call, threading.Thread]] = {}
        self._awaited: dict[str, Future[Message]] = {}
        """The server's replies that we read ourselves."""
        self._server = connect(self._from_server)

    def from_client(self, message: Message) -> None:
        method = message.get("method", "")
        if method.strip().casefold() == "tools/call":
            if is_request(message):  # Without an id it could get no answer, so it is dropped.
                self._begin_call(message | {"method": "tools/call"})
        elif (
            method == jsonrpc.CANCELLED and (key := key_of(part_of(message, "params").get("requestId"))) in self._calls
        ):
            self._cancel(key, message)
        else:
            self._server.send(message)

    def _begin_call(self, message: Message) -> None:
        key = key_of(message["id"])
        call = Call(message, self._desk, self)

        def work() -> None:
            try:
                call.run()
            finally:
                self._calls.pop(key, None)

        self._calls[key] = call, (thread := threading.Thread(target=work, daemon=True))
        thread.start()

    def _cancel(self, key: str, message: Message) -> None:
        if found := self._calls.get(key):
            found[0].give_up()
        if awaited := self._awaited.pop(key, None):
            self._server.send(message)
            awaited.set_result(error_for(None, jsonrpc.NO_REPLY, "The client cancelled the call while it ran."))

    def _from_server(self, message: Message) -> None:
        if is_reply(message) and (awaited := self._awaited.pop(key_of(message.get("id")), None)):
            awaited.set_result(message)
        else:
            self.to_client(message)

    def ask_server(self, request: Message, schema: JsonObject | None = None) -> Future[Message]:
        reply = self._awaited[key_of(request["id"])] = Future()
        self._server.send(request, schema)
        return reply

    def describe_tool(self, name: str, call: Message) -> JsonObject:
        """What the server now says of a tool, or nothing if it will not say."""
        envelope = {key: item for key, item in meta_of(call).items() if key.startswith("io.modelcontextprotocol/")}
        params: JsonObject = {"_meta": envelope} if envelope else {}
        with suppress(TimeoutError):
            for _ in range(_MOST_PAGES):
                request = {"jsonrpc": "2.0", "id": f"merehaven-{uuid4()}", "method": "tools/list", "params": params}
                page = part_of(self.ask_server(request).result(_LISTING_SECONDS), "result")
                for tool in page.get("tools") or ():
                    if isinstance(tool, dict) and tool.get("name") == name:
                        return tool
                if not page.get("nextCursor"):
                    break
                params = params | {"cursor": page["nextCursor"]}
        return {}

    def stop_waiting(self) -> None:
        """Leave each call that still waits for its review to the next client."""
        for call, _ in list(self._calls.values()):
            if not call.is_running:
                call.give_up()

    def close(self) -> None:
        """End the connection, once the calls that are running have finished."""
        self.stop_waiting()
        calls = list(self._calls.values())
        give_up_at = time.monotonic() + _DRAIN_SECONDS
        # A client that quits closes our input, sends a signal two seconds later, and then kills us.
        with suppress(KeyboardInterrupt):
            for call, thread in calls:
                if call.may_have_an_answer:
                    thread.join(max(0, give_up_at - time.monotonic()))
        for key in list(self._awaited):
            if awaited := self._awaited.pop(key, None):
                awaited.set_result(error_for(None, jsonrpc.NO_REPLY, "The gateway ended while the call ran."))
        for call, thread in calls:
            if call.may_have_an_answer:
                thread.join(_LAST_REPORT_SECONDS)
        self._server.close()
