"""Writing a person's values into a hosted thread's state, in the graph's own types and along its own routes."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, get_type_hints

from langchain_core.runnables import RunnableConfig
from langgraph.channels import BinaryOperatorAggregate, DeltaChannel, EphemeralValue, UntrackedValue
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import START
from langgraph.types import Command, Overwrite, Send, StateSnapshot, StateUpdate
from pydantic import TypeAdapter

from ...domain.threads import Proceed
from ...domain.values import JsonObject, to_json
from ..checkpoints.saver import TRIGGER
from .loading import Graph


def _declared_types(graph: Graph) -> dict[str, Any]:
    """Each key of the state that a checkpoint keeps, with its type."""
    try:
        hints = get_type_hints(graph.builder.state_schema)  # type: ignore[attr-defined]
    except (AttributeError, NameError, TypeError):
        return {}
    kept = {key for key, each in graph.channels.items() if not isinstance(each, EphemeralValue | UntrackedValue)}
    return {key: hint for key, hint in hints.items() if key in kept and not key.startswith("_")}


def state_keys(graph: Graph) -> dict[str, JsonObject]:
    return {key: _schema_of(hint) for key, hint in _declared_types(graph).items()}


def _schema_of(hint: Any) -> JsonObject:
    with suppress(Exception):  # State may hold types that have no JSON Schema.
        return dict(to_json(TypeAdapter(hint).json_schema()))
    return {}


def _as_declared(value: object, hint: Any) -> object:
    with suppress(Exception):
        return TypeAdapter(hint).validate_python(value)
    return value


def replacing(graph: Graph, changes: Mapping[str, object]) -> dict[str, object]:
    """Wrap changes so that each replaces the old value. Through a reducer it would be added to it."""
    reducing = (BinaryOperatorAggregate, DeltaChannel)
    return {
        key: Overwrite(value) if isinstance(graph.channels.get(key), reducing) else value
        for key, value in changes.items()
    }


def values_to_write(graph: Graph, reply: Proceed, before: Mapping[str, object]) -> dict[str, object]:
    """The reply's values, in the types that the state declares. An edit of an existing value is typed already."""
    types = _declared_types(graph)
    updates = {key: _as_declared(value, types.get(key, Any)) for key, value in reply.updates.items()}
    changes = {
        key: _as_declared(value, types.get(key, Any)) if before.get(key) is None else value
        for key, value in reply.changes.items()
    }
    return updates | replacing(graph, changes)


async def last_step(root: Graph, snapshot: StateSnapshot) -> StateSnapshot | None:
    """The checkpoint whose tasks ran last."""
    while snapshot.parent_config:
        was_step = (snapshot.metadata or {}).get("source") == "loop"
        snapshot = await root.aget_state(snapshot.parent_config)
        if was_step:
            return snapshot
    return None


async def write_and_reroute(graph: Graph, config: RunnableConfig, values: dict[str, object]) -> dict[str, object]:
    """Write the values as the nodes that have just run, so that their conditional edges are followed afresh.

    Returns those that it has not written: all of them, where no edge could lead elsewhere.
    """
    snapshot = await graph.aget_state(config)
    previous = await last_step(graph, snapshot)
    builder = getattr(graph, "builder", None)
    if previous is None or builder is None:
        return values
    ran = list(dict.fromkeys(task.name for task in previous.tasks))
    routers = [node for node in ran if builder.branches.get(node)]
    if not routers and snapshot.next:
        return values
    writers = routers or ran[:1]
    # As the start of the graph, only its input can be written.
    writable = builder.schemas[builder.input_schema] if writers == [START] else values
    written = {key: value for key, value in values.items() if key in writable}
    others = await _routes_taken(graph, previous, {node: _router_targets(builder, node) for node in writers})
    steps = [[_as_node(writers[0], Command(update=written, goto=others))]]
    if len(writers) > 1:  # A router sees only its own node's writes, so the others need a step of their own.
        steps.append([_as_node(node, Command(goto=others)) for node in writers])
    await graph.abulk_update_state(config, steps)
    return {key: value for key, value in values.items() if key not in written}


def _as_node(node: str, output: Any) -> StateUpdate:
    """An update takes whatever the node itself could return, although its annotation names only a dict."""
    return StateUpdate(output, node)


def _router_targets(builder: Any, node: str) -> set[str]:
    """Where a node's conditional edges could lead: with no path map, wherever the node itself does not."""
    own = set(builder.nodes[node].ends or ()) if node in builder.nodes else set()
    anywhere = builder.nodes.keys() - own
    edges = builder.branches.get(node, {}).values()
    return {target for edge in edges for target in (edge.ends.values() if edge.ends else anywhere)}


async def _routes_taken(graph: Graph, step: StateSnapshot, rerouted: Mapping[str, set[str]]) -> list[str | Send]:
    """Where the step's nodes went, less each one's targets in `rerouted`. An update would forget it."""
    assert isinstance(graph.checkpointer, BaseCheckpointSaver)
    saved = await graph.checkpointer.aget_tuple(step.config)
    names = {task.id: task.name for task in step.tasks}
    routes: list[str | Send] = []
    for task_id, channel, value in (saved and saved.pending_writes) or ():
        if channel.startswith(TRIGGER) or isinstance(value, Send):
            target = value.node if isinstance(value, Send) else channel.removeprefix(TRIGGER)
            if task_id in names and target not in rerouted.get(names[task_id], ()):
                routes.append(value if isinstance(value, Send) else target)
    return routes
