"""What the adapter remembers of a thread's current step, kept in the graph's own checkpointer for any replica to read.

A record is a pending write on the thread's latest checkpoint, under a task id that no task has. LangGraph ignores it,
and deletes it with the thread.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import uuid4

from langgraph.types import StateSnapshot
from pydantic import BaseModel, Field

from ..domain.values import Json, JsonObject
from ..replies import Terms
from .access import Access

_CHANNEL = "merehaven_record"


class Asked(BaseModel):
    """One pause, as it was sent for review."""

    key: str = Field(default_factory=lambda: uuid4().hex)
    payload: Json = None
    at: datetime
    terms: Terms | None = None
    """Set once its answer has been taken."""


class Record(BaseModel):
    """It is stored, so a new field needs a default."""

    number: int = 0
    asked: dict[str, Asked] = Field(default_factory=dict)
    """By pause id."""
    notes: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """The guard's, by task id."""
    running: str = ""
    """The request whose answer a run began to use, and has not come to rest on."""
    decisions: str = ""
    """Those of that answer, as in `options.DECISIONS`."""
    finished: str = ""
    """The request whose run last came to rest here."""
    reports: list[JsonObject] = Field(default_factory=list)
    """What is to be said of that run."""


@dataclass(frozen=True)
class Position:
    """Where a thread stands."""

    thread_id: str
    snapshot: StateSnapshot
    record: Record

    @property
    def checkpoint_id(self) -> str:
        return str(self.snapshot.config["configurable"].get("checkpoint_id", ""))

    @property
    def metadata(self) -> dict[str, Any]:
        return dict(self.snapshot.metadata or {})


async def read_position(access: Access, thread_id: str) -> Position:
    snapshot = await access.snapshot({"configurable": {"thread_id": thread_id}})
    saved = await access.saved(snapshot.config) if snapshot.created_at else None
    records = [value for _, channel, value in (saved and saved.pending_writes) or () if channel == _CHANNEL]
    latest: dict[str, Any] = max(records, key=lambda each: each["number"], default={})
    return Position(thread_id, snapshot, Record.model_validate(latest))


async def save_record(access: Access, position: Position, record: Record) -> Position:
    """Write a new record. A checkpointer never replaces a write, so the latest has the highest number."""
    record = record.model_copy(update={"number": position.record.number + 1})
    stored = record.model_dump(exclude={"notes"}) | {"notes": record.notes}
    await access.write(position.snapshot.config, str(uuid4()), _CHANNEL, stored)
    return Position(position.thread_id, position.snapshot, record)
