"""The server behind the gateway: a command that speaks on its standard streams, or a URL."""

import base64
import logging
import os
import shutil
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Protocol

import httpx

from ..domain.values import Json, JsonObject, as_text
from ..event_stream import EventReader
from . import jsonrpc
from .jsonrpc import Message, Receive, cancelled_by, error_for, is_reply, is_request, key_of, meta_of, part_of

_ENDING_SECONDS = 3

logger = logging.getLogger("merehaven_client")


class Server(Protocol):
    def send(self, message: Message, schema: JsonObject | None = None) -> None:
        """Send a message. Each request gets a reply, if only an error of ours. `schema` is a called tool's."""

    def close(self) -> None: ...


class CommandServer:
    def __init__(self, command: Sequence[str], receive: Receive) -> None:
        # With our token, the server could take its own calls' answers.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("MEREHAVEN_")}
        program = shutil.which(command[0]) or command[0]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen([program, *command[1:]], stdin=pipe, stdout=pipe, env=environment)
        self._receive = receive
        self._writing = threading.Lock()
        self._unanswered: dict[str, Json] = {}
        self._has_ended = False
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def send(self, message: Message, schema: JsonObject | None = None) -> None:
        assert self._process.stdin
        if is_request(message):
            self._unanswered[key_of(message["id"])] = message["id"]
        with self._writing, suppress(OSError, ValueError):
            self._process.stdin.write(jsonrpc.as_line(message))
            self._process.stdin.flush()
        if self._has_ended:
            self._fail_unanswered()

    def _read(self) -> None:
        assert self._process.stdout
        for line in self._process.stdout:
            try:
                messages = jsonrpc.parse(line)
            except ValueError:
                logger.warning("The server wrote a line that is no message: %r", line[:200])
                continue
            for message in messages:
                if is_reply(message):
                    self._unanswered.pop(key_of(message.get("id")), None)
                self._receive(message)
        self._has_ended = True
        self._fail_unanswered()

    def _fail_unanswered(self) -> None:
        with suppress(KeyError):
            while True:
                _, message_id = self._unanswered.popitem()
                self._receive(error_for(message_id, jsonrpc.NO_REPLY, "The MCP server has ended."))

    def close(self) -> None:
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()
        for end in (self._process.terminate, self._process.kill):
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_ENDING_SECONDS)
                break
            end()
        self._reader.join(_ENDING_SECONDS)


class UrlServer:
    """Streamable HTTP, with a session or without."""

    def __init__(self, url: str, headers: Mapping[str, str], receive: Receive) -> None:
        self._url = url
        self._receive = receive
        self._http = httpx.Client(
            headers={"Accept": "application/json, text/event-stream", **headers},
            timeout=httpx.Timeout(None, connect=10),
            limits=httpx.Limits(max_connections=None),
        )
        self._session: dict[str, str] = {}
        self._streams: dict[str, httpx.Response] = {}
        """Those of requests without a session, for which closing the stream is the way to cancel."""

    def send(self, message: Message, schema: JsonObject | None = None) -> None:
        if is_request(message):
            threading.Thread(target=self._request, args=[message, schema], daemon=True).start()
        elif message.get("method") == jsonrpc.CANCELLED and not self._session:
            if stream := self._streams.get(cancelled_by(message)):
                stream.close()
        else:
            with suppress(httpx.HTTPError):
                self._http.post(self._url, json=message, headers=self._headers(message, None), timeout=30)
            if message.get("method") == "notifications/initialized":
                threading.Thread(target=self._listen, daemon=True).start()

    def _request(self, request: Message, schema: JsonObject | None) -> None:
        key = key_of(request["id"])
        failure = error_for(request["id"], jsonrpc.NO_REPLY, "The MCP server gave no reply.")
        try:
            with self._http.stream("POST", self._url, json=request, headers=self._headers(request, schema)) as reply:
                self._streams[key] = reply
                if reply.is_redirect or reply.is_client_error:
                    failure = error_for(
                        request["id"], jsonrpc.NOT_ACCEPTED, f"The MCP server answered {reply.status_code}."
                    )
                for message in _messages_in(reply):
                    if is_reply(message):
                        self._note_session(request, reply, message)
                        self._receive(message | {"id": request["id"]})
                        return
                    self._receive(message)
        except (httpx.ConnectError, httpx.ConnectTimeout):
            failure = error_for(request["id"], jsonrpc.NOT_ACCEPTED, "The MCP server could not be reached.")
        except (httpx.HTTPError, httpx.StreamError, ValueError, RuntimeError) as error:
            logger.warning("The MCP server’s reply broke off: %s", type(error).__name__)
        finally:
            self._streams.pop(key, None)
        self._receive(failure)

    def _note_session(self, request: Message, reply: httpx.Response, message: Message) -> None:
        if request["method"] == "initialize" and (version := part_of(message, "result").get("protocolVersion")):
            self._session = {"MCP-Protocol-Version": version}
            if session_id := reply.headers.get("Mcp-Session-Id"):
                self._session["Mcp-Session-Id"] = session_id

    def _listen(self) -> None:
        """Pass on what the server says outside any request, if it offers that."""
        listening = self._http.stream("GET", self._url, headers=self._session)
        with suppress(httpx.HTTPError, ValueError, RuntimeError), listening as reply:
            for message in _messages_in(reply) if reply.is_success else ():
                self._receive(message)

    def _headers(self, message: Message, schema: JsonObject | None) -> dict[str, str]:
        version = meta_of(message).get(jsonrpc.PROTOCOL_VERSION)
        if not version:
            return {} if message.get("method") == "initialize" else self._session
        params = part_of(message, "params")
        mirrored = {"MCP-Protocol-Version": version, "Mcp-Method": message["method"]}
        if name := params.get("name") or params.get("uri") or params.get("taskId"):
            mirrored["Mcp-Name"] = name
        mirrored |= _mirrored_arguments(schema or {}, params.get("arguments"))
        return {header: _encoded(as_text(value)) for header, value in mirrored.items()}

    def close(self) -> None:
        if "Mcp-Session-Id" in self._session:
            with suppress(httpx.HTTPError):
                self._http.delete(self._url, headers=self._session, timeout=_ENDING_SECONDS)
        self._http.close()


def _messages_in(reply: httpx.Response) -> Iterator[Message]:
    kind = reply.headers.get("Content-Type", "")
    if kind.startswith("text/event-stream"):
        reader = EventReader()
        for chunk in reply.iter_bytes():
            for fields in reader.feed(chunk):
                yield from jsonrpc.parse(fields["data"])
    elif kind.startswith("application/json"):
        yield from (each for each in jsonrpc.parse(reply.read()) if "jsonrpc" in each)


def _mirrored_arguments(schema: JsonObject, arguments: Json) -> dict[str, Json]:
    """The arguments that a tool's schema wants repeated in headers."""
    found: dict[str, Json] = {}
    for name, part in part_of(schema, "properties").items():
        value = arguments.get(name) if isinstance(arguments, dict) else None
        if isinstance(part, dict) and value is not None:
            header = part.get("x-mcp-header")
            found |= {f"Mcp-Param-{header}": value} if header else _mirrored_arguments(part, value)
    return found


def _encoded(text: str) -> str:
    is_plain = text.isascii() and text.isprintable() and text == text.strip() and not text.startswith("=?base64?")
    return text if is_plain else f"=?base64?{base64.b64encode(text.encode()).decode()}?="
