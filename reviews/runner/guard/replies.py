"""Giving a node that runs again what its chat models and tools replied the first time."""

import copy
import hashlib
import re
import threading
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from langgraph.checkpoint.serde.base import SerializerProtocol

from ...domain.reasking import without_stamps
from ...domain.values import as_text, to_json

_ADDRESS = re.compile(r" at 0x[0-9a-f]+")

Stored = tuple[str, str, bytes]
"""A request's digest, and its reply as the serializer gives it."""


@dataclass
class Call:
    request: object
    uuids: Collection[str] = ()
    """Those that the node has made."""
    reply: Any = None
    is_replayed: bool = False
    kept: tuple[Any] | None = None
    is_wanted: bool = False
    """Whether its reply is to be kept."""

    @cached_property
    def digest(self) -> str:
        """A hash of the request, without its times and new UUIDs: a prompt that tells the time is still the same."""
        text = _ADDRESS.sub("", as_text(to_json(self.request)))
        return hashlib.sha256(without_stamps(text, self.uuids).encode()).hexdigest()

    def keep(self) -> None:
        """Keep a copy of the reply, since the node may change what it is given."""
        if self.is_wanted:
            with suppress(Exception):  # One that cannot be copied could not be stored either.
                self.kept = (copy.deepcopy(self.reply),)


class Replies:
    """The replies to one task's calls. A request that is made twice gets its two replies in the same order.

    A reply that cannot be stored, or loaded again, is left out. That call is then made afresh.
    """

    def __init__(self, earlier: Sequence[Stored], serde: SerializerProtocol) -> None:
        self._unused = list(earlier)
        self._serde = serde
        self._calls: list[Call] = []
        self._lock = threading.Lock()

    def look_up(self, call: Call) -> None:
        """Give the call its reply, if an earlier run made the same one."""
        with self._lock:
            call.is_wanted = True
            self._calls.append(call)
            stored = next((each for each in self._unused if each[0] == call.digest), None)
            if stored:
                self._unused.remove(stored)
                with suppress(Exception):
                    call.reply = self._serde.loads_typed((stored[1], stored[2]))
                    call.is_replayed = True

    def to_keep(self) -> list[Stored]:
        stored = []
        for call in self._calls:
            if call.kept:
                with suppress(Exception):
                    stored.append((call.digest, *self._serde.dumps_typed(call.kept[0])))
        return stored
