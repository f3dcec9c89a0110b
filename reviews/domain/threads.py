"""A LangGraph thread as a runtime reports it, with no LangGraph type in sight."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from .errors import Invalid
from .schemas import schema_faults
from .values import Json, JsonObject, require_exact, to_json

RESERVED_STATE = ("receipts", "approval", "approvals")
BREAKPOINT_PREFIX = "breakpoint:"


@dataclass(frozen=True)
class Interrupt:
    """One thing that a thread waits for. A static breakpoint gets an id made from its checkpoint."""

    id: str
    raw: object
    """The payload in the agent's own Python types."""
    node: str = ""
    response_schema: JsonObject | None = None
    tool_schemas: Mapping[str, JsonObject] = field(default_factory=dict)

    @cached_property
    def value(self) -> Json:
        return to_json(self.raw)

    @property
    def is_breakpoint(self) -> bool:
        return self.id.startswith(BREAKPOINT_PREFIX)


def breakpoint_at(position: str, *, node: str, next: Sequence[str], state: object, editable: bool) -> Interrupt:
    """A static breakpoint has no payload of its own, so this is what its dialect reads."""
    payload = {"next": list(dict.fromkeys(next)), "state": state, "editable": editable}
    return Interrupt(BREAKPOINT_PREFIX + position, payload, node)


@dataclass(frozen=True)
class ThreadState:
    checkpoint_id: str
    """Empty for a thread that has never run."""
    position: str
    """The newest checkpoint at any depth: unlike `checkpoint_id`, it moves when only a subgraph does."""
    values: Json = None
    interrupts: tuple[Interrupt, ...] = ()
    next: tuple[str, ...] = ()
    error: str = ""
    """What a node of the current step raised."""

    def find(self, interrupt_id: str) -> Interrupt | None:
        return next((interrupt for interrupt in self.interrupts if interrupt.id == interrupt_id), None)


@dataclass(frozen=True)
class Attempt:
    """A run or a delivery that was begun, and may have been cut short."""

    tag: str
    position: str
    """Where the thread stood when it began."""
    interrupt_id: str = ""

    @property
    def is_breakpoint(self) -> bool:
        return self.interrupt_id.startswith(BREAKPOINT_PREFIX)


@dataclass(frozen=True)
class Checkpoint:
    """One entry of a thread's history."""

    id: str
    at: datetime
    source: str
    values: Json
    next: tuple[str, ...]
    error: str = ""


@dataclass(frozen=True)
class Edge:
    source: str
    target: str
    conditional: bool = False


@dataclass(frozen=True)
class Resume:
    """Answer the interrupt with this value."""

    value: object


@dataclass(frozen=True)
class Proceed:
    """Pass the breakpoint, having first replaced these state values."""

    changes: Mapping[str, object]


@dataclass(frozen=True)
class Cancel:
    """The dialect has no way to say no, so the thread is never run again."""


Reply = Resume | Proceed | Cancel


def check_input(value: Json, *, schema: JsonObject) -> None:
    if value is None:
        raise Invalid.at("input", "“input” cannot be null.")
    require_exact(value, field="input")
    for key in value if isinstance(value, dict) else ():
        if key in RESERVED_STATE or key.startswith("__"):
            raise Invalid.at(f"input.{key}", f"Input cannot set “{key}”: that state is reserved.")
    if faults := schema_faults(value, schema, prefix="input"):
        raise Invalid(fields=faults)
