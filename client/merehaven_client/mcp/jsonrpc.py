"""JSON-RPC messages, as MCP uses them."""

import json
from collections.abc import Callable
from typing import TypeAlias

from ..domain.values import Json, JsonObject

Message: TypeAlias = JsonObject
Receive: TypeAlias = Callable[[Message], None]

PARSE_ERROR = -32700
NO_SUCH_METHOD = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
NOT_ACCEPTED = -32098
"""Ours: the server could not be reached, or turned the request away."""
NO_REPLY = -32099
"""Ours: the request may have reached the server, and no reply came."""

CANCELLED = "notifications/cancelled"
PROGRESS = "notifications/progress"
PROTOCOL_VERSION = "io.modelcontextprotocol/protocolVersion"
"""In a request's `_meta`, from the version of 2026-07-28 on. Those requests need no session."""

_ENVELOPE = ("jsonrpc", "id", "method", "params", "result", "error")


def parse(text: str | bytes) -> list[Message]:
    """The messages in a line or a body. Raises ValueError if it is not JSON-RPC.

    Unknown keys are dropped, since a server that ignores case would take "Method" for a method that we never saw.
    """
    found = json.loads(text)
    messages = found if isinstance(found, list) else [found]
    if not all(isinstance(each, dict) and isinstance(each.get("method", ""), str) for each in messages):
        raise ValueError("it is not a JSON-RPC message")
    return [{key: each[key] for key in _ENVELOPE if key in each} for each in messages]


def as_line(message: Message) -> bytes:
    return json.dumps(message).encode() + b"\n"


def is_request(message: Message) -> bool:
    return "method" in message and message.get("id") is not None


def is_reply(message: Message) -> bool:
    return "method" not in message


def key_of(message_id: Json) -> str:
    """An id as a dictionary's key. 1 and "1" are different ids."""
    return json.dumps(message_id)


def part_of(message: Message, name: str) -> JsonObject:
    """An object in a message, or an empty one."""
    part = message.get(name)
    return part if isinstance(part, dict) else {}


def meta_of(message: Message) -> JsonObject:
    return part_of(part_of(message, "params"), "_meta")


def cancelled_by(message: Message) -> str:
    """The key of the request that a cancellation names."""
    return key_of(part_of(message, "params").get("requestId"))


def error_for(message_id: Json, code: int, text: str) -> Message:
    return {"jsonrpc": "2.0", "id": message_id, "error": {"code": code, "message": text}}


def notification(method: str, params: JsonObject) -> Message:
    return {"jsonrpc": "2.0", "method": method, "params": params}
