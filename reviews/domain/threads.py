"""A LangGraph thread as a runtime reports it, with no LangGraph type in sight."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

from .steps import UnfinishedStep
from .values import Json, JsonObject, to_json

RESERVED_STATE = ("receipts", "approval", "approvals")
BREAKPOINT_PREFIX = "breakpoint:"


@dataclass(frozen=True)
class Interrupt:
    """One thing that a thread waits for. A static breakpoint gets an id made from its checkpoint."""

    id: str
    raw: object
    """The payload in the agent's own Python types or, outside its runner, with a StandIn for each."""
    node: str = ""
    response_schema: JsonObject | None = None
    tool_schemas: Mapping[str, JsonObject] = field(default_factory=dict)
    is_stuck: bool = False
    """Whether the task that asked has raised, and can be made to ask afresh."""
    fault: str = ""
    """Why an answer might not reach the code that asked."""
    caveats: tuple[str, ...] = ()
    """What cannot be checked or prevented once it is answered."""
    answer_schema: JsonObject | None = None
    """The answers that the node can use, where its source makes that certain."""
    takes_any_text_as_yes: bool = False
    withheld: tuple[str, ...] = ()
    """The interrupts whose answers the node was not given, because it asked this instead."""
    changed: tuple[str, ...] = ()
    """The fields in which this differs from what had been answered."""
    is_rewritten: bool = False
    """Whether its node runs again, and writes its payload afresh, whenever the thread is run at all."""
    is_passed_by: bool = False
    """Whether the node, run again, did not ask it."""
    after: tuple[str, ...] = ()
    """For a breakpoint: the nodes of the root graph that have just run."""
    state_keys: Mapping[str, JsonObject] = field(default_factory=dict)
    """For a breakpoint: the schema of each key that the root graph's state can have, where that is known."""
    last_message: Json = field(default=None, compare=False)
    """For a subgraph's question: the last of its own messages, which the root graph's state has yet to get."""

    @cached_property
    def value(self) -> Json:
        return to_json(self.raw)

    @property
    def is_breakpoint(self) -> bool:
        return self.id.startswith(BREAKPOINT_PREFIX)


@dataclass(frozen=True)
class BreakpointStop:
    """Nodes of one graph that any resume would run, all on the same input."""

    within: Sequence[str]
    """The nodes that lead to this subgraph."""
    next: Sequence[str]
    """Empty at a breakpoint after the last node."""
    state: object
    is_sent: bool = False
    sent: Sequence[object] = ()
    """What a `Send` gives the node in place of the state, as one item. An Agent Server does not tell."""


def breakpoint_at(position: str, *, node: str, stops: Sequence[BreakpointStop]) -> Interrupt:
    """Make an interrupt for a static breakpoint, which has no payload of its own."""
    shown = [replace(stop, state=None) if stop.sent else stop for stop in stops]
    return Interrupt(BREAKPOINT_PREFIX + position, {"stops": shown}, node)


@dataclass(frozen=True)
class ThreadState:
    checkpoint_id: str
    """Empty for a thread that has never run."""
    position: str
    """The newest checkpoint at any depth: unlike `checkpoint_id`, it moves when only a subgraph does."""
    values: Json = None
    interrupts: tuple[Interrupt, ...] = ()
    error: str = ""
    """What a node of the current step raised."""
    places: frozenset[str] = frozenset()
    """Every node of the current step, finished or not. One in a subgraph is written `outer|inner`."""
    waits_at: tuple[str, ...] = ()
    """The innermost of those that have yet to finish."""
    lost: tuple[str, ...] = ()
    """Nodes that the checkpoints call for and the graph lacks, where the runtime can tell."""
    unfinished: tuple[UnfinishedStep, ...] = ()
    """Steps that began under an approval and left no result, so that they may have acted."""
    checkpoint_at: datetime | None = None

    @property
    def breakpoint(self) -> Interrupt | None:
        """The thread's breakpoint. There is one at most, since a resume passes them all."""
        return next((interrupt for interrupt in self.interrupts if interrupt.is_breakpoint), None)

    def find(self, interrupt_id: str) -> Interrupt | None:
        return next((interrupt for interrupt in self.interrupts if interrupt.id == interrupt_id), None)


@dataclass(frozen=True)
class RunAttempt:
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
    updates: Mapping[str, object] = field(default_factory=dict)
    """What an answer mapping writes. Unlike a change, each goes through its key's reducer, as a node's write does."""


@dataclass(frozen=True)
class Cancel:
    """The dialect has no way to say no, so the thread is never run again."""


Reply = Resume | Proceed | Cancel
