"""Reading what a thread waits for from LangGraph's snapshot of it."""

from collections.abc import Iterator, Mapping

from langgraph.pregel import Pregel
from langgraph.types import PregelTask, StateSnapshot

from ..domain.threads import BREAKPOINT_PREFIX, RESERVED_STATE, Interrupt
from ..domain.values import Json, JsonObject, members, restore, to_json
from ..domain.words import label, listed
from ..runner.graphs.tool_schemas import tool_schemas
from ..runner.guard.notes import Note, described
from .access import Graph


def _graphs_in(graph: Graph) -> list[Graph]:
    return [graph, *(inner for _, inner in graph.get_subgraphs(recurse=True) if isinstance(inner, Pregel))]


def has_breakpoints(graph: Graph) -> bool:
    return any(each.interrupt_before_nodes or each.interrupt_after_nodes for each in _graphs_in(graph))


def _unfinished(snapshot: StateSnapshot) -> list[PregelTask]:
    return [task for task in snapshot.tasks if task.result is None and task.name in snapshot.next]


def innermost_tasks(snapshot: StateSnapshot) -> Iterator[tuple[StateSnapshot, PregelTask]]:
    """Each task that a resume would run, with its graph's state. One that calls a subgraph lists stale questions."""
    for task in _unfinished(snapshot):
        if isinstance(task.state, StateSnapshot) and _unfinished(task.state):
            yield from innermost_tasks(task.state)
        else:
            yield snapshot, task


def is_surely_at_rest(snapshot: StateSnapshot) -> bool:
    """Whether the thread has ended, or each of its steps has asked a question."""
    waiting = [task for _, task in innermost_tasks(snapshot)]
    return not snapshot.tasks or (bool(waiting) and all(task.interrupts and not task.error for task in waiting))


def questions_in(snapshot: StateSnapshot, notes: Mapping[str, Note]) -> list[Interrupt]:
    found = {
        asked.id: Interrupt(asked.id, asked.value, task.name, to_json(asked.response_schema))
        for _, task in innermost_tasks(snapshot)
        for asked in task.interrupts
    }
    return [described(each, notes) for each in found.values()]


def messages_at(snapshot: StateSnapshot, pause: Interrupt) -> list[object]:
    """The conversation of the graph that asks, or else of the root graph."""
    asking = [state for state, task in innermost_tasks(snapshot) if pause.id in (each.id for each in task.interrupts)]
    for state in (*asking, snapshot):
        messages = (members(state.values) or {}).get("messages")
        if messages and isinstance(messages, list):
            return messages
    return []


def origin_of(pause: Interrupt, graph: Graph) -> JsonObject:
    calls = pause.value.get("action_requests") if isinstance(pause.value, dict) else None
    names = [call.get("name") for call in calls if isinstance(call, dict)] if isinstance(calls, list) else []
    schemas = {name: schema for each in _graphs_in(graph)[::-1] for name, schema in tool_schemas(each).items()}
    return {
        "node": pause.node[:200],
        "tool_schemas": {name: schema for name, schema in schemas.items() if name in names},
        "answer_schema": pause.answer_schema,
        "takes_any_text_as_yes": pause.takes_any_text_as_yes,
        "caveats": list(pause.caveats),
    }


def breakpoint_in(snapshot: StateSnapshot) -> Interrupt | None:
    """The steps that wait with no question and no error, as one request in the gate's format.

    A crash looks the same, so the caller must know that the thread came to rest here.
    """
    stops = [(state, task) for state, task in innermost_tasks(snapshot) if not (task.interrupts or task.error)]
    if not stops:
        return None
    nodes = list(dict.fromkeys(task.name for _, task in stops))
    states = {state.config["configurable"]["checkpoint_id"]: _shown_state(state) for state, _ in stops}
    first, *others = states.values()
    steps = listed((f"“{label(node)}”" for node in nodes), "and")
    payload = {
        "merehaven": 1,
        "title": f"Go on to {steps}",
        "why": "The graph stops here for review",
        "allowed": ["approve"],  # Any resume passes a breakpoint, so a rejection must send nothing.
        "action": {"name": ", ".join(nodes), "args": {"branches": [first, *others]} if others else first},
        "then": nodes,
        "consequences": {"approve": f"The thread goes on to {steps} with this state."},
    }
    return Interrupt(BREAKPOINT_PREFIX + ",".join(sorted(states)), payload, nodes[0])


def _shown_state(snapshot: StateSnapshot) -> JsonObject:
    """The state without its conversation, but with the tool calls that are about to be made."""
    values = to_json(snapshot.values)
    if not isinstance(values, dict):
        return {"input": values}
    shown = {key: item for key, item in values.items() if key not in (*RESERVED_STATE, "messages")}
    messages = values.get("messages")
    last = messages[-1] if messages and isinstance(messages, list) else None
    if calls := last.get("tool_calls") if isinstance(last, dict) else None:
        shown["tool_calls"] = [{"name": call.get("name"), "args": call.get("args")} for call in calls]
    return shown


def in_own_types(answer: Json, pause: Interrupt) -> object:
    """An Agent Inbox answer repeats the request's arguments. Give those back in the types that the graph used."""
    asked = pause.raw if isinstance(pause.raw, list | tuple) else [pause.raw]
    requests = [(members(each) or {}).get("action_request") for each in asked]
    if not (all(requests) and isinstance(answer, list) and len(answer) == len(requests)):
        return answer
    for reply, request in zip(answer, requests, strict=True):
        if isinstance(reply, dict) and reply.get("type") in ("accept", "edit"):
            reply["args"]["args"] = restore(reply["args"]["args"], (members(request) or {}).get("args", {}))
    return answer
