"""The tool calls that a model has just made, and that a breakpoint holds back."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ..domain.schemas import check_schema, infer_schema, inlined
from ..domain.values import Json, JsonObject, content_of, restore, to_json
from ..domain.words import label
from .drafts import in_current_draft

TOOL_CALLS = "tool_calls"
"""Their key among a review's arguments."""


def calls_in(messages: Json) -> list[JsonObject]:
    """The name and the arguments of each call in the last message."""
    last = messages[-1] if isinstance(messages, list) and messages else None
    calls = last.get("tool_calls") if isinstance(last, dict) else None
    if not isinstance(calls, list) or not all(map(_is_a_call, calls)):
        return []
    return [{"name": call["name"], "args": call["args"]} for call in calls]


def _is_a_call(call: Json) -> bool:
    return isinstance(call, dict) and isinstance(call.get("name"), str) and isinstance(call.get("args"), dict)


def schema_of(calls: list[JsonObject], tool_schemas: Mapping[str, JsonObject]) -> JsonObject:
    """A schema under which each call's arguments can change, but no call can be added, dropped or renamed."""
    each = [
        {
            "type": "object",
            "title": f"{number}. {label(call['name'])}",
            "properties": {"args": _arguments(call, tool_schemas)},
            "patternProperties": {"^name$": {"const": call["name"]}},  # So that it is checked, but gets no field.
            "required": ["name", "args"],
            "additionalProperties": False,
        }
        for number, call in enumerate(calls, 1)
    ]
    return {"type": "array", "prefixItems": each, "minItems": len(calls), "maxItems": len(calls)}


def _arguments(call: JsonObject, tool_schemas: Mapping[str, JsonObject]) -> JsonObject:
    with suppress(KeyError, ValueError):
        declared = in_current_draft(tool_schemas[call["name"]])
        check_schema(declared)
        return dict(inlined(declared), title="Arguments", description="")
    return infer_schema(call["args"]) | {"title": "Arguments"}


def with_edited_calls(messages: Any, edited: list[JsonObject]) -> list[Any]:
    """The agent's own messages, with these arguments in the last one's calls."""
    *earlier, last = content_of(messages)
    shown = to_json(last)
    calls = [call | {"args": new["args"]} for call, new in zip(shown["tool_calls"], edited, strict=True)]
    return [*earlier, restore(shown | {"tool_calls": calls}, last)]
