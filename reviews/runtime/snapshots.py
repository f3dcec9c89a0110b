"""Reading LangGraph's state snapshots into plain values, and telling a breakpoint from a crash."""

from collections.abc import Collection
from datetime import datetime

from langgraph.prebuilt import ToolNode
from langgraph.types import StateSnapshot
from pydantic import BaseModel

from ..domain.threads import Checkpoint, Interrupt, ThreadState, breakpoint_at
from ..domain.values import JsonObject, storable, to_json
from .loading import Graph


def to_state(graph: Graph, snapshot: StateSnapshot, position: str) -> ThreadState:
    error = _error(snapshot)
    tools = _tool_schemas(graph) if snapshot.interrupts else {}
    # Several tasks of the functional API report the same interrupt, so keep one for each id.
    interrupts = {
        found.id: Interrupt(found.id, found.value, task.name, to_json(found.response_schema), tools)
        for task in snapshot.tasks
        for found in task.interrupts
    }
    if snapshot.next and not interrupts and not error:
        inner = _innermost(snapshot)
        stop = breakpoint_at(
            position, node=snapshot.next[0], next=inner.next, state=inner.values, editable=inner is snapshot
        )
        interrupts[stop.id] = stop
    return ThreadState(
        checkpoint_id=checkpoint_id(snapshot),
        position=position,
        values=to_json(snapshot.values),
        interrupts=tuple(interrupts.values()),
        next=snapshot.next,
        error="" if interrupts else error,
    )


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
    return next((storable(str(task.error)) or "error" for task in snapshot.tasks if task.error is not None), "")


def _innermost(snapshot: StateSnapshot) -> StateSnapshot:
    nested = (task.state for task in snapshot.tasks if isinstance(task.state, StateSnapshot) and task.state.next)
    inner = next(nested, None)
    return snapshot if inner is None else _innermost(inner)


def _tool_schemas(graph: Graph) -> dict[str, JsonObject]:
    """Batched middleware sends no argument schemas, but a hosted graph's tools can be asked."""
    tool_nodes = [node.bound for node in graph.nodes.values() if isinstance(node.bound, ToolNode)]
    schemas = {}
    for name, tool in (pair for node in tool_nodes for pair in node.tools_by_name.items()):
        try:
            schema = tool.tool_call_schema
            is_model = isinstance(schema, type) and issubclass(schema, BaseModel)
            schemas[name] = to_json(schema.model_json_schema() if is_model else schema)  # type: ignore[union-attr]
        except Exception:  # A tool with no JSON Schema gets one inferred from its arguments instead.
            continue
    return {name: schema for name, schema in schemas.items() if isinstance(schema, dict)}


async def stands_at_breakpoint(root: Graph, graph: Graph, snapshot: StateSnapshot) -> bool:
    """After a crash, a thread with a next step and no interrupt is one or the other. The graph knows which."""
    if not snapshot.next or snapshot.interrupts:
        return False
    subgraphs = dict(graph.get_subgraphs())
    for task in snapshot.tasks:
        if isinstance(task.state, StateSnapshot) and task.state.created_at:
            inner = subgraphs[task.name]
            return isinstance(inner, type(graph)) and await stands_at_breakpoint(root, inner, task.state)
    if _any_of(graph.interrupt_before_nodes, snapshot.next):
        return True
    return bool(graph.interrupt_after_nodes) and _any_of(graph.interrupt_after_nodes, await _just_ran(root, snapshot))


async def _just_ran(root: Graph, snapshot: StateSnapshot) -> list[str]:
    while snapshot.parent_config:
        was_step, snapshot = _source(snapshot) == "loop", await root.aget_state(snapshot.parent_config)
        if was_step:
            return [task.name for task in snapshot.tasks]
    return []


def _any_of(breakpoints: Collection[str], nodes: Collection[str]) -> bool:
    return any(not node.startswith("__") and (breakpoints == "*" or node in breakpoints) for node in nodes)
