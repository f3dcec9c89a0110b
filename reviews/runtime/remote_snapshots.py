"""Reading an Agent Server's JSON for a thread into the values that operations use."""

from typing import Any

from ..domain.threads import Checkpoint, Interrupt, ThreadState, breakpoint_at
from ..domain.values import as_text, to_json
from ..domain.words import shorten
from .server import moment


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


def to_state(snapshot: Any, error: str) -> ThreadState:
    position = position_of(snapshot)
    nodes = {found["id"]: task["name"] for task in snapshot["tasks"] for found in task.get("interrupts") or ()}
    # A task's own list may keep an interrupt that has been answered.
    live = snapshot.get("interrupts") or [
        f for t in snapshot["tasks"] if t.get("result") is None for f in t.get("interrupts") or ()
    ]
    interrupts = {
        found["id"]: Interrupt(
            found["id"], found["value"], nodes.get(found["id"], ""), to_json(found.get("response_schema"))
        )
        for found in live
    }
    if snapshot["next"] and not interrupts and not error:
        inner = snapshot
        while deeper := [state for state in _nested(inner) if state["next"]]:
            inner = deeper[0]
        stop = breakpoint_at(
            position,
            node=snapshot["next"][0],
            next=inner["next"],
            state=inner["values"],
            editable=inner is snapshot,
        )
        interrupts[stop.id] = stop
    return ThreadState(
        checkpoint_id=_checkpoint_id(snapshot),
        position=position,
        values=to_json(snapshot["values"]),
        interrupts=tuple(interrupts.values()),
        next=tuple(snapshot["next"]),
        error=error,
    )


def to_checkpoint(entry: Any) -> Checkpoint:
    return Checkpoint(
        id=_checkpoint_id(entry),
        at=moment(entry["created_at"]),
        source=str((entry.get("metadata") or {}).get("source", "")),
        values=to_json(entry["values"]),
        next=tuple(task["name"] for task in entry["tasks"]) or tuple(entry["next"]),
        error=next((as_text(to_json(task["error"])) for task in entry["tasks"] if task.get("error")), ""),
    )
