"""What the guard knows about one run of one thread."""

from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from datetime import datetime

from langgraph.checkpoint.serde.base import SerializerProtocol
from langgraph.types import Interrupt

from ...domain.steps import RunTerms
from .exceptions import GuardStop
from .notes import Note

GUARD = "__merehaven_guard"
"""Its key in the run's `configurable`."""


@dataclass(frozen=True)
class Paused:
    """Where the thread stood when the run began."""

    checkpoint_at: datetime | None = None
    waiting: Mapping[str, Interrupt] = field(default_factory=dict)
    """The live interrupts, by id."""
    asked_by: Mapping[str, Collection[str]] = field(default_factory=dict)
    """By task id: the interrupts that it raised, or that a task inside it did."""
    notes: Mapping[str, Note] = field(default_factory=dict)
    afresh: Collection[str] = ()
    """The live interrupts whose tasks are to run again with no answer, and ask anew."""
    is_at_breakpoint: bool = False


@dataclass
class Guard:
    terms: RunTerms
    paused: Paused
    save_note: Callable[[str, str, Note], Future[None]]
    """Takes the ids of the root graph's checkpoint and of the task. Any thread may call it."""
    serde: SerializerProtocol
    wants_tokens: Callable[[], Future[bool]]
    """Whether a caller follows the thread's tokens, so that chat models should stream."""
    effects: Collection[str] = ()
    """The actions that the graph carries out through the gate's `add_effect`."""

    reached: set[str] = field(default_factory=set)
    """The interrupts that this run has come to."""
    given: set[str] = field(default_factory=set)
    """Those whose answers it has handed over."""
    running: dict[str, dict[str, Future[None]]] = field(default_factory=dict)
    """By the id of the task around them, and then their own: steps under an approval that have yet to end."""
    stopped_by: GuardStop | None = None
    """Once this is set, nothing more starts."""
