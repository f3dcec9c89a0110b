"""A thread's history as steps: what ran, for how long, and what it changed."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from ...domain.decisions import changed_keys
from ...domain.files import without_files
from ...domain.messages import Message, conversation_in
from ...domain.threads import Checkpoint
from ...domain.values import Json, JsonObject, same

_NOT_NODES = {"input": "Input", "update": "State edited", "fork": "Forked"}


@dataclass(frozen=True)
class TimelineStep:
    nodes: tuple[str, ...]
    title: str
    """Set when no node ran."""
    started_from: str
    checkpoint: Checkpoint
    """The state that it left."""
    seconds: float | None
    added: JsonObject
    """What was appended to each list."""
    replaced: JsonObject
    messages: list[Message]


def timeline(
    history: Sequence[Checkpoint], resumed_at: Mapping[str, datetime], retried_at: Sequence[datetime] = ()
) -> list[TimelineStep]:
    """The history's steps. `resumed_at` has each checkpoint's last delivery, so that waiting is not timed as work."""
    steps = []
    for before, after in itertools.pairwise(history):
        if after.source == "input":
            continue  # The next checkpoint shows what the input set.
        nodes = tuple(node for node in before.next if not node.startswith("__")) if after.source == "loop" else ()
        retries = (at for at in retried_at if at < after.at)
        began = min(max([resumed_at.get(before.id, before.at), *retries]), after.at)
        added, replaced = map(without_files, _difference(_as_object(before.values), _as_object(after.values)))
        messages = conversation_in(added) if "messages" in added else []
        added.pop("messages", None)
        title = "" if nodes else _NOT_NODES.get(after.source, "Input")
        seconds = (after.at - began).total_seconds() if nodes else None
        steps.append(TimelineStep(nodes, title, before.id, after, seconds, added, replaced, messages))
    return steps


def _as_object(values: Json) -> JsonObject:
    if values is None:
        return {}
    return values if isinstance(values, dict) else {"result": values}


def _difference(before: JsonObject, after: JsonObject) -> tuple[JsonObject, JsonObject]:
    added = {}
    replaced = {}
    for key in changed_keys(before, after):
        old = before.get(key) or []
        new = after.get(key)
        if isinstance(old, list) and isinstance(new, list) and same(new[: len(old)], old):
            if new[len(old) :]:
                added[key] = new[len(old) :]
        else:
            replaced[key] = new
    return added, replaced
