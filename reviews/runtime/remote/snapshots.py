"""Reading an Agent Server's JSON for a thread into the values that operations use."""

from dataclasses import replace
from typing import Any

from langgraph import types

from ...domain.threads import Checkpoint, Interrupt
from ...domain.values import as_text, to_json
from ...domain.words import shorten
from ...runner.supersteps import Superstep, Task
from .server import parse_time

# By name, because a server does not say of what class a node is.
_TOOL_NODES = ("tools", "tool", "tool_node", "tools_node")
_SHARED = (
    "Several tool calls share this ToolNode, so an answer could reach the wrong one, or a call could run twice. "
    "Have the model make one call at a time, build the agent with create_agent, or host it."
)
_CHECKED_APART = (
    "The agent runs on an Agent Server. It is made to ask again just before it gets your answer, and a change "
    "brings a new review. A change in the moment between cannot be seen, and a step that no longer asks cannot be "
    "kept from acting by itself."
)
_MAY_GO_UNCHECKED = (
    "The agent runs on an Agent Server. If this step has had an answer before, what it asks cannot be checked again, "
    "and any answer makes it repeat whatever it did on the earlier one."
)
SERVER_MAY_REPEAT = "If the Agent Server stops during a step, it may run that step again without asking."
MAY_BE_CUT_SHORT = (
    "Merehaven cannot see a breakpoint here. If the Agent Server cut a run short, this step may already have acted."
)


def error_in(thread: Any, snapshot: Any, run: Any = None) -> str:
    for task in snapshot["tasks"]:
        if task.get("error"):
            return f"Node “{task['name']}” raised {shorten(as_text(to_json(task['error'])), 500)}"
    error = thread.get("error") or (run or {}).get("error_message") or "an error that the server did not name"
    text = f"{error.get('error')}: {error.get('message')}" if isinstance(error, dict) else str(error)
    return f"The graph raised {shorten(to_json(text), 500)}"


def _checkpoint_id(snapshot: Any) -> str:
    return str((snapshot.get("checkpoint") or {}).get("checkpoint_id") or "")


def _nested(snapshot: Any) -> list[Any]:
    return [task["state"] for task in snapshot["tasks"] if (task.get("state") or {}).get("tasks") is not None]


def position_of(snapshot: Any) -> str:
    return max([_checkpoint_id(snapshot), *map(position_of, _nested(snapshot))])


def first_questions(snapshot: Any, namespace: str = "") -> set[str]:
    """The id that each task's first question has. LangGraph makes it from the task's namespace."""
    found = set()
    for task in snapshot["tasks"]:
        own = f"{namespace}{task['name']}:{task['id']}"
        found.add(types.Interrupt.from_ns(None, own).id)
        if (task.get("state") or {}).get("tasks"):
            found |= first_questions(task["state"], f"{own}|")
    return found


def to_superstep(snapshot: Any, *, has_failed: bool) -> Superstep:
    root = _superstep(snapshot, (), first_questions(snapshot))
    # Asking again starts the root's whole step anew. That would repeat whatever has finished in it: a sibling,
    # part of a subgraph, or the tasks of an entrypoint, whose step starts from the input.
    is_entrypoint = (snapshot.get("metadata") or {}).get("source") == "input"
    if has_failed and not is_entrypoint and not any(task.is_finished or task.inner for task in root.tasks):
        root = replace(root, tasks=[_marked_stuck(task, is_alone=len(root.tasks) == 1) for task in root.tasks])
    return replace(root, checkpoint_at=parse_time(snapshot["created_at"]) if snapshot.get("created_at") else None)


def _marked_stuck(task: Task, *, is_alone: bool) -> Task:
    is_stuck = is_alone or (bool(task.error) and not task.was_cancelled)
    return replace(task, interrupts=[replace(found, is_stuck=is_stuck) for found in task.interrupts])


def _superstep(snapshot: Any, path: tuple[str, ...], firsts: set[str]) -> Superstep:
    tasks = []
    for found in snapshot["tasks"]:
        name = found["name"]
        inner = found.get("state") or {}
        asked = found.get("interrupts") or ()
        is_sent = "__pregel_push" in (found.get("path") or ())
        fault = _SHARED if name in _TOOL_NODES and not is_sent and _calls_in(snapshot["values"]) > 1 else ""
        task = Task(
            name=name,
            is_finished=found.get("result") is not None or name not in snapshot["next"],
            interrupts=[_interrupt(each, name, fault, is_first=each["id"] in firsts) for each in asked],
            error=as_text(to_json(found["error"])) if found.get("error") else "",
            is_sent=is_sent,
            inner=_superstep(inner, (*path, name), firsts) if _checkpoint_id(inner) and "tasks" in inner else None,
        )
        tasks.append(task)
    return Superstep(path, _checkpoint_id(snapshot), snapshot["values"], tasks)


def _interrupt(found: Any, node: str, fault: str, *, is_first: bool) -> Interrupt:
    caveats = (_CHECKED_APART if is_first else _MAY_GO_UNCHECKED, SERVER_MAY_REPEAT)
    schema = to_json(found.get("response_schema"))
    return Interrupt(found["id"], found["value"], node, schema, fault=fault, caveats=caveats, is_rewritten=True)


def _calls_in(values: object) -> int:
    """The most tool calls in the model's latest message, whichever key holds the conversation."""
    lists = [item for item in (values.values() if isinstance(values, dict) else [values]) if isinstance(item, list)]
    said = ([each for each in items if isinstance(each, dict) and each.get("type") == "ai"] for items in lists)
    return max((len(messages[-1].get("tool_calls") or ()) for messages in said if messages), default=0)


def to_checkpoint(entry: Any) -> Checkpoint:
    return Checkpoint(
        id=_checkpoint_id(entry),
        at=parse_time(entry["created_at"]),
        source=str((entry.get("metadata") or {}).get("source", "")),
        values=to_json(entry["values"]),
        next=tuple(task["name"] for task in entry["tasks"]) or tuple(entry["next"]),
        error=next((as_text(to_json(task["error"])) for task in entry["tasks"] if task.get("error")), ""),
    )
