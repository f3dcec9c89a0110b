"""Giving a node that runs again the chat-model replies that it had the first time."""

import copy
import hashlib
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from langchain_core.messages import BaseMessage

from ...domain.reasking import STAMP
from ...domain.values import as_text, to_json

_ADDRESS = re.compile(r"0x[0-9a-f]+")


@dataclass
class ModelCall:
    model: object
    messages: Sequence[BaseMessage]
    options: dict[str, Any]
    reply: list[BaseMessage] | None = None

    @cached_property
    def digest(self) -> str:
        """Times and UUIDs are left out, because a prompt that tells the model the time is still the same prompt."""
        name = getattr(self.model, "model_name", None) or getattr(self.model, "model", None)
        said = [[each.type, each.content, getattr(each, "tool_calls", None)] for each in self.messages]
        text = as_text(to_json([type(self.model).__name__, name, said, self.options]))
        return hashlib.sha256(STAMP.sub("", _ADDRESS.sub("", text)).encode()).hexdigest()

    def keep(self, reply: list[BaseMessage]) -> None:
        """A copy, since the node may change what it is given."""
        self.reply = copy.deepcopy(reply)

    def keep_chunk(self, chunk: BaseMessage) -> None:
        self.reply = self.reply or []
        self.reply.append(copy.deepcopy(chunk))


class Replies:
    """One task's. A prompt that is sent twice gets its two replies in the same order."""

    def __init__(self, earlier: Sequence[tuple[str, Any]]) -> None:
        self._unused = list(earlier)
        self._calls: list[ModelCall] = []
        self._lock = threading.Lock()

    def begin(self, model: object, messages: Sequence[BaseMessage], options: dict[str, Any]) -> ModelCall:
        """A call, which has its reply already if an earlier run made the same one."""
        call = ModelCall(model, list(messages), dict(options))
        with self._lock:
            self._calls.append(call)
            place = next((place for place, (digest, _) in enumerate(self._unused) if digest == call.digest), None)
            if place is not None:
                call.reply = self._unused.pop(place)[1]
        return call

    def to_keep(self) -> list[tuple[str, Any]]:
        return [(call.digest, call.reply) for call in self._calls if call.reply is not None]
