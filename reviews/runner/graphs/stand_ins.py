"""Sending a payload to the worker without the agent's own objects, and putting them back into the answer."""

from collections import deque
from typing import Any

from ...domain.values import CUT_OFF_DEPTH, StandIn, in_order, members, restore, same, scalar_schema, to_json

_SCALARS = (str, int, float, bool, type(None))


def _parts(value: object) -> dict[str, Any] | list[Any] | None:
    """A value's members or items, under the names and in the order that its JSON has."""
    if (named := members(value)) is not None:
        return named
    if isinstance(value, set | frozenset):
        return sorted(value, key=lambda item: in_order(to_json(item)))
    return list(value) if isinstance(value, list | tuple | deque) else None


def with_stand_ins(value: Any, path: tuple[str | int, ...] = ()) -> Any:
    """The value with a StandIn for each part that JSON would not carry exactly."""
    if len(path) > CUT_OFF_DEPTH:
        return to_json(value, len(path))
    if type(value) in _SCALARS and same(to_json(value), value):
        return value
    parts = _parts(value)
    if parts is None:
        return StandIn(path, to_json(value), scalar_schema(value))
    if isinstance(parts, list):
        items = [with_stand_ins(item, (*path, index)) for index, item in enumerate(parts)]
        return items if type(value) is list else StandIn(path, items)
    named = {name: with_stand_ins(item, (*path, name)) for name, item in parts.items()}
    is_plain = type(value) is dict and all(type(key) is str for key in value) and value.keys() == named.keys()
    return named if is_plain else StandIn(path, named)


def with_own_values(answer: Any, payload: object) -> Any:
    """The answer with each StandIn replaced by the part of the payload that it stands for, with any edit made."""
    if isinstance(answer, StandIn):
        original: Any = payload
        for step in answer.path:
            parts: Any = _parts(original)
            original = parts[step]
        return restore(to_json(answer.content), original)
    if isinstance(answer, dict):
        return {key: with_own_values(item, payload) for key, item in answer.items()}
    if isinstance(answer, list):
        return [with_own_values(item, payload) for item in answer]
    return answer
