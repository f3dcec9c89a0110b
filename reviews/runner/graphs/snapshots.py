"""Reading LangGraph's state snapshots into plain values, and telling a breakpoint from a crash."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from langgraph.pregel import Pregel
from langgraph.types import PregelTask, Send, StateSnapshot

from ...domain.errors import describe_error
from ...domain.threads import Checkpoint, Interrupt
from ...domain.values import JsonObject, storable, to_json
from ..checkpoints.saver import Saver
from ..supersteps import Superstep, Task
from .loading import Graph
from .state_edits import last_step, state_keys
from .tool_schemas import tool_schemas


@dataclass(frozen=True)
class SuperstepReader:
    """Turns a hosted thread's snapshot into a Superstep, with those of its subgraphs inside."""

    root: Graph
    saver: Saver
    answered: Collection[str]
    """Interrupts whose task has finished. The task that called it may still list them."""
    started: Collection[str]
    """The ids of the tasks that began under an approval."""
    breakpoints: list[str] = field(default_factory=list)
    """Filled as it reads: the checkpoint of each graph that stands at a breakpoint, and not merely cut short."""

    async def read(self, graph: Graph, snapshot: StateSnapshot, path: tuple[str, ...] = ()) -> Superstep:
        due, sends = self.saver.next_at[checkpoint_id(snapshot)] if snapshot.created_at else ([], [])
        lost = [node for node in (*due, *(send.node for send in sends)) if node not in graph.nodes]
        tools = tool_schemas(self.root) | tool_schemas(graph) if snapshot.interrupts else {}
        subgraphs = dict(graph.get_subgraphs())
        tasks = []
        for found in snapshot.tasks:
            task = self._task(found, snapshot, sends, tools)
            subgraph = subgraphs.get(found.name)
            if isinstance(found.state, StateSnapshot) and found.state.created_at and isinstance(subgraph, Pregel):
                task = replace(task, inner=await self.read(subgraph, found.state, (*path, found.name)))
            tasks.append(task)
        at = datetime.fromisoformat(snapshot.created_at) if snapshot.created_at else None
        superstep = Superstep(path, checkpoint_id(snapshot), snapshot.values, tasks, lost, at)
        # After an edit, a root graph with no task left has had its review.
        could_stop = tasks or path or (_source(snapshot) == "loop" and not lost)
        if superstep.has_begun or not could_stop or not await self._stops_at(graph, snapshot):
            return superstep
        self.breakpoints.append(superstep.checkpoint_id)
        if path:
            return superstep
        after = [node for node in await _just_ran(graph, snapshot) if not node.startswith("__")]
        return replace(
            superstep,
            after=after,
            state_keys=state_keys(graph),
            tool_schemas=tool_schemas(graph),
            stops_at_end=not tasks,
        )

    def _task(
        self, found: PregelTask, snapshot: StateSnapshot, sends: Sequence[Send], tools: Mapping[str, JsonObject]
    ) -> Task:
        is_sent = found.path[0] == "__pregel_push"
        task = Task(
            name=found.name,
            is_finished=found.result is not None or found.name not in snapshot.next,
            error=_error_of(found),
            is_sent=is_sent,
            was_started=found.id in self.started,
            sent=[sends[index].arg for index in found.path[1:2] if is_sent and isinstance(index, int)],
        )
        is_stuck = bool(task.error) and not task.was_cancelled
        interrupts = [
            Interrupt(asked.id, asked.value, found.name, to_json(asked.response_schema), tools, is_stuck)
            for asked in found.interrupts
            if asked.id not in self.answered
        ]
        return replace(task, interrupts=interrupts)

    async def _stops_at(self, graph: Graph, snapshot: StateSnapshot) -> bool:
        if any_of(graph.interrupt_before_nodes, snapshot.next):
            return True
        after = graph.interrupt_after_nodes
        return bool(after) and any_of(after, await _just_ran(self.root, snapshot))


def to_checkpoint(snapshot: StateSnapshot) -> Checkpoint:
    return Checkpoint(
        id=checkpoint_id(snapshot),
        at=datetime.fromisoformat(snapshot.created_at or ""),
        source=_source(snapshot),
        values=to_json(snapshot.values),
        next=tuple(task.name for task in snapshot.tasks),
        error=_error(snapshot),
    )


def checkpoint_id(snapshot: StateSnapshot) -> str:
    return str(snapshot.config["configurable"].get("checkpoint_id", ""))


def _source(snapshot: StateSnapshot) -> str:
    return str((snapshot.metadata or {}).get("source", ""))


def _error(snapshot: StateSnapshot) -> str:
    return next(filter(None, map(_error_of, snapshot.tasks)), "")


def _error_of(task: PregelTask) -> str:
    if isinstance(task.error, BaseException):
        return describe_error(task.error)
    return "" if task.error is None else storable(str(task.error)) or "error"


async def _just_ran(root: Graph, snapshot: StateSnapshot) -> list[str]:
    previous = await last_step(root, snapshot)
    return list(dict.fromkeys(task.name for task in previous.tasks)) if previous else []


def any_of(breakpoints: Collection[str], nodes: Collection[str]) -> bool:
    return any(not node.startswith("__") and (breakpoints == "*" or node in breakpoints) for node in nodes)
