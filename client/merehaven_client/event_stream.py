"""Reading server-sent events, and following a thread's across reconnections."""

import json
import time
from dataclasses import dataclass, field

import httpx

from .errors import Unreachable
from .replies import Event
from .transport import Transport, content_of, is_passing_failure

_ENDINGS = ("finished", "cancelled", "failed")


@dataclass
class EventReader:
    """Turns a stream's bytes into events. httpx's own lines would also break at U+2028, which JSON may hold."""

    _rest: bytes = b""
    _fields: dict[str, str] = field(default_factory=dict)

    def feed(self, chunk: bytes) -> list[dict[str, str]]:
        """The fields of each event that this chunk completes."""
        *lines, self._rest = (self._rest + chunk).split(b"\n")
        events = []
        for line in lines:
            name, _, value = line.decode().removesuffix("\r").partition(":")
            if name == "data" and name in self._fields:
                self._fields[name] += "\n" + value.removeprefix(" ")
            elif name:
                self._fields[name] = value.removeprefix(" ")
            elif not line.strip():
                events += [self._fields] if self._fields.get("data") else []
                self._fields = {}
        return events


class Following:
    """How far one caller has got with one thread's events."""

    def __init__(self, transport: Transport, thread_id: str) -> None:
        self._transport = transport
        self._thread_id = thread_id
        self._last_id = ""
        self._status = ""
        self._heard_at = time.monotonic()
        self._reader = EventReader()

    def next_request(self) -> httpx.Request:
        if time.monotonic() - self._heard_at > self._transport.patience + 30:
            raise Unreachable(f"Merehaven could not be reached at {self._transport.address}.")
        self._reader = EventReader()
        headers = {"Last-Event-ID": self._last_id} if self._last_id else {}
        return self._transport.http.build_request("GET", f"threads/{self._thread_id}/events/", headers=headers)

    def check(self, failed: httpx.Response) -> None:
        """Raise Refused, unless trying again may help."""
        if not is_passing_failure(failed):
            content_of(failed)

    def events_in(self, chunk: bytes) -> list[Event]:
        self._heard_at = time.monotonic()
        events = []
        for fields in self._reader.feed(chunk):
            event = Event(id=fields.get("id", ""), kind=fields["event"], data=json.loads(fields["data"]))
            self._last_id = event.id or self._last_id
            self._status = event.data["status"] if event.kind == "status" else self._status
            events.append(event)
        return events

    @property
    def has_ended(self) -> bool:
        return self._status in _ENDINGS
