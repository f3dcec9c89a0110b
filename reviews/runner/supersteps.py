"""Working out a thread's state from the current superstep of its graph and of each subgraph, hosted or remote.

Only the innermost tasks are believed. LangGraph leaves a subgraph's last question and error on the task
that called it, long after the subgraph has moved on.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from ..domain.threads import BreakpointStop, Interrupt, ThreadState, breakpoint_at
from ..domain.values import Json, JsonObject, to_json


@dataclass(frozen=True)
class Task:
    name: str
    is_finished: bool
    interrupts: Sequence[Interrupt] = ()
    error: str = ""
    is_sent: bool = False
    """Whether a `Send` made it, so that its input is not the state."""
    sent: Sequence[object] = ()
    """That input, as one item, if it can be read."""
    inner: "Superstep | None" = None
    was_started: bool = False
    """Whether the guard has a record of its start. A checkpoint has none."""

    @property
    def was_cancelled(self) -> bool:
        """LangGraph stops a task when its sibling raises."""
        return self.error.startswith("CancelledError")


@dataclass(frozen=True)
class Superstep:
    """The tasks that one graph runs together after its latest checkpoint."""

    path: tuple[str, ...]
    checkpoint_id: str
    values: object
    tasks: Sequence[Task]
    lost: Sequence[str] = ()
    """Nodes that the checkpoint would run next, and that the graph lacks."""
    checkpoint_at: datetime | None = None
    after: Sequence[str] = ()
    """At a breakpoint of the root graph: the nodes that have just run."""
    state_keys: Mapping[str, JsonObject] = field(default_factory=dict)
    """At a breakpoint of the root graph: the schema of each key that its state can have."""
    tool_schemas: Mapping[str, JsonObject] = field(default_factory=dict)
    """At a breakpoint of the root graph: the schema of each tool's arguments, where that is known."""
    stops_at_end: bool = False
    """Whether the root graph has no task left, and stands at a breakpoint after its last node."""

    @property
    def has_begun(self) -> bool:
        return any(t.is_finished or t.interrupts or t.error or t.inner or t.was_started for t in self.tasks)

    def place_of(self, node: str) -> str:
        return "|".join((*self.path, node))

    def walk(self, *, finished_too: bool = False) -> Iterator["Superstep"]:
        yield self
        for task in self.tasks:
            if task.inner and (finished_too or not task.is_finished):
                yield from task.inner.walk(finished_too=finished_too)

    def waiting(self) -> list[Task]:
        """The tasks that any resume would run, less those that only wait for a subgraph."""
        unfinished = (task for task in self.tasks if not task.is_finished)
        return [t for t in unfinished if not (t.inner and any(not each.is_finished for each in t.inner.tasks))]


def to_state(root: Superstep, *, position: str, error: str = "") -> ThreadState:
    """Build the thread's state. `error` is what the thread as a whole is said to have failed with."""
    waiting = [(superstep, task) for superstep in root.walk() for task in superstep.waiting()]
    interrupts = {
        found.id: replace(found, node=(*superstep.path, task.name)[0], last_message=_last_message(superstep))
        for superstep, task in waiting
        for found in task.interrupts
    }
    silent = [(superstep, task) for superstep, task in waiting if not task.interrupts]
    if unexplained := [(superstep, task) for superstep, task in silent if not task.error]:
        superstep, task = unexplained[0]
        stop = breakpoint_at(position, node=(*superstep.path, task.name)[0], stops=list(_stops(root)))
        interrupts[stop.id] = replace(
            stop, after=tuple(root.after), state_keys=root.state_keys, tool_schemas=root.tool_schemas
        )
        error = ""
    elif root.stops_at_end:
        stop = breakpoint_at(position, node=root.after[0], stops=[BreakpointStop((), [], root.values)])
        interrupts[stop.id] = replace(stop, after=tuple(root.after), state_keys=root.state_keys)
    elif not interrupts:
        error = error or next((task.error for _, task in silent), "")
    return ThreadState(
        checkpoint_id=root.checkpoint_id,
        position=position,
        values=to_json(root.values),
        interrupts=tuple(interrupts.values()),
        error=error,
        places=frozenset(
            superstep.place_of(t.name) for superstep in root.walk(finished_too=True) for t in superstep.tasks
        ),
        waits_at=tuple(sorted({superstep.place_of(task.name) for superstep, task in waiting})),
        lost=tuple(superstep.place_of(node) for superstep in root.walk() for node in superstep.lost),
        checkpoint_at=root.checkpoint_at,
    )


def _last_message(superstep: Superstep) -> Json:
    messages = superstep.values.get("messages") if superstep.path and isinstance(superstep.values, dict) else None
    return to_json(messages[-1]) if isinstance(messages, list) and messages else None


def _stops(root: Superstep) -> Iterator[BreakpointStop]:
    for superstep in root.walk():
        silent = [task for task in superstep.waiting() if not task.interrupts]
        if nodes := [task.name for task in silent if not task.is_sent]:
            yield BreakpointStop(superstep.path, nodes, superstep.values)
        yield from (
            BreakpointStop(superstep.path, [t.name], superstep.values, is_sent=True, sent=t.sent)
            for t in silent
            if t.is_sent
        )
