"""Serving the gateway over Streamable HTTP, on loopback."""

import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4

from ..domain.values import Json
from . import jsonrpc
from .gateway import Gateway
from .jsonrpc import Message, Receive, cancelled_by, is_reply, is_request, key_of, meta_of, notification, part_of

_MOST_BYTES = 16_000_000
_MOST_SESSIONS = 32
_KEEP_ALIVE_SECONDS = 1
_LOOPBACK = ("127.0.0.1", "localhost")
_SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId"


@dataclass
class _Stream:
    """One reply that is being written. It has an id of ours, since two clients may use the same one."""

    request: Message
    id: str = field(default_factory=lambda: uuid4().hex)
    outbox: "queue.SimpleQueue[Message]" = field(default_factory=queue.SimpleQueue)

    def outgoing(self) -> Message:
        if meta_of(self.request).get("progressToken") is None:
            return self.request | {"id": self.id}
        return _with_meta(self.request, "progressToken", self.id) | {"id": self.id}

    def put(self, message: Message) -> None:
        """Send the client a message that names this stream, under the names that the client gave."""
        params = part_of(message, "params")
        if is_reply(message):
            message = message | {"id": self.request["id"]}
        elif "progressToken" in params:
            message = message | {"params": params | {"progressToken": meta_of(self.request).get("progressToken")}}
        else:
            message = _with_meta(message, _SUBSCRIPTION, self.request["id"])
        self.outbox.put(message)


def _with_meta(message: Message, key: str, value: Json) -> Message:
    return message | {"params": part_of(message, "params") | {"_meta": meta_of(message) | {key: value}}}


class _Session:
    """One connection to the server. Clients that need no session share one, and hear only of their own requests."""

    def __init__(self, open_gateway: Callable[[Receive], Gateway], *, is_shared: bool) -> None:
        self.is_shared = is_shared
        self.streams: dict[str, _Stream] = {}
        self.gateway = open_gateway(self._route)

    def _route(self, message: Message) -> None:
        params = part_of(message, "params")
        named = message.get("id") if is_reply(message) else params.get("progressToken")
        named = named or meta_of(message).get(_SUBSCRIPTION)
        if stream := self.streams.get(str(named)):
            stream.put(message)
        elif named is None and not self.is_shared and (streams := list(self.streams.values())):
            streams[-1].outbox.put(message)

    def tell(self, message: Message) -> None:
        """Pass on a client's notification, or its reply to the server."""
        if message.get("method") != jsonrpc.CANCELLED:
            self.gateway.from_client(message)
            return
        for stream in [] if self.is_shared else list(self.streams.values()):
            if key_of(stream.request.get("id")) == cancelled_by(message):
                self.cancel(stream)

    def cancel(self, stream: _Stream) -> None:
        if self.streams.pop(stream.id, None) and stream.request:
            self.gateway.from_client(notification(jsonrpc.CANCELLED, {"requestId": stream.id}))

    def close(self) -> None:
        self.gateway.close()
        self.streams.clear()


class Listener(ThreadingHTTPServer):
    """It has no sign-in of its own, so it serves only this machine."""

    def __init__(self, port: int, open_gateway: Callable[[Receive], Gateway]) -> None:
        self.open_gateway = open_gateway
        self.sessions: dict[str, _Session] = {}
        self.lock = threading.Lock()
        super().__init__(("127.0.0.1", port), _Handler)
        self.sessions[""] = _Session(open_gateway, is_shared=True)

    def open_session(self) -> str | None:
        """Begin a session, ending the oldest idle one if there are too many. None if all are busy."""
        with self.lock:
            if len(self.sessions) > _MOST_SESSIONS:
                idle = next((key for key, each in self.sessions.items() if key and not each.streams), None)
                if idle is None:
                    return None
                self.sessions.pop(idle).close()
            session_id = uuid4().hex
            self.sessions[session_id] = _Session(self.open_gateway, is_shared=False)
            return session_id

    def server_close(self) -> None:
        super().server_close()
        sessions = list(self.sessions.values())
        for session in sessions:  # All of them first, or one could begin a call while another's is finishing.
            session.gateway.stop_waiting()
        for session in sessions:
            session.close()


class _Handler(BaseHTTPRequestHandler):
    server: Listener

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _session(self) -> _Session | None:
        """The request's session. A web page that has been pointed at this port gets none."""
        addresses = [f"//{self.headers.get('Host', '')}", self.headers.get("Origin", "//localhost")]
        if not all(urlsplit(address).hostname in _LOOPBACK for address in addresses):
            self.send_error(HTTPStatus.FORBIDDEN)
            return None
        session = self.server.sessions.get(self.headers.get("Mcp-Session-Id", ""))
        if session is None:
            self.send_error(HTTPStatus.NOT_FOUND)
        return session

    def do_POST(self) -> None:
        if (session := self._session()) is None:
            return
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) > _MOST_BYTES:
            self.send_error(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"Send a length, of up to {_MOST_BYTES:,} bytes")
            return
        try:
            (message,) = jsonrpc.parse(self.rfile.read(int(length)))
        except ValueError:
            self.send_error(HTTPStatus.BAD_REQUEST, "Send one JSON-RPC message")
            return
        if not is_request(message):
            session.tell(message)
            self._end(HTTPStatus.ACCEPTED)
        elif message["method"] != "initialize":
            self._stream(session, _Stream(message))
        elif session_id := self.server.open_session():
            self._stream(self.server.sessions[session_id], _Stream(message), session_id)
        else:
            self.send_error(HTTPStatus.SERVICE_UNAVAILABLE, "Too many sessions are open")

    def do_GET(self) -> None:
        if session := self._session():
            if session.is_shared:
                self.send_error(HTTPStatus.METHOD_NOT_ALLOWED)
            else:
                self._stream(session, _Stream({}))

    def do_DELETE(self) -> None:
        if session := self._session():
            if not session.is_shared:
                self.server.sessions.pop(self.headers["Mcp-Session-Id"], None)
                session.close()
            self._end(HTTPStatus.OK)

    def _end(self, status: HTTPStatus) -> None:
        self.send_response(status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def _stream(self, session: _Session, stream: _Stream, new_session_id: str = "") -> None:
        session.streams[stream.id] = stream
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "text/event-stream")
        if new_session_id:
            self.send_header("Mcp-Session-Id", new_session_id)
        self.end_headers()
        if stream.request:
            session.gateway.from_client(stream.outgoing())
        try:
            while stream.id in session.streams and not self._write_next(stream):
                pass
        except OSError:  # The client has gone.
            session.cancel(stream)
        session.streams.pop(stream.id, None)

    def _write_next(self, stream: _Stream) -> bool:
        """Write the next message, or else a comment to keep the wait alive. Returns whether it was the reply."""
        with suppress(queue.Empty):
            message = stream.outbox.get(timeout=_KEEP_ALIVE_SECONDS)
            self.wfile.write(b"event: message\ndata: " + jsonrpc.as_line(message) + b"\n")
            return is_reply(message)
        self.wfile.write(b":\n\n")
        return False
