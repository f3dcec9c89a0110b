"""Checking what a caller gives a thread: its input, its context and its `configurable`."""

from collections.abc import Mapping

from ..domain.errors import Invalid
from ..domain.schemas import schema_faults
from ..domain.threads import RESERVED_STATE
from ..domain.values import Json, JsonObject, require_exact
from ..domain.words import listed, shorten

_NOT_TEXT = {"boolean": "true or false", "integer": "a whole number", "number": "a number"}
# With one of these a run would read another thread, replay an old step or switch off the guard.
_RESERVED_KEYS = ("thread_id", "thread_ts", "graph_id", "run_id", "merehaven")
_RESERVED_PREFIXES = ("__", "checkpoint_")


def check_input(value: Json, *, schema: JsonObject, fields: Mapping[str, str] | None = None) -> None:
    if value is None:
        raise Invalid.at("input", "“input” cannot be null.")
    require_exact(value, field="input")
    for key in value if isinstance(value, dict) else ():
        if key in RESERVED_STATE or key.startswith("__"):
            raise Invalid.at(f"input.{key}", f"Input cannot set “{key}”: that state is reserved.")
        # LangGraph enforces no TypedDict, and "no" is true in Python.
        if isinstance(value[key], str) and (wanted := _NOT_TEXT.get((fields or {}).get(key, ""))):
            raise Invalid.at(f"input.{key}", f"“{key}” must be {wanted}, not text.")
    if faults := schema_faults(value, schema, prefix="input"):
        raise Invalid(fields=faults)


def check_context(context: Json, *, schema: JsonObject) -> None:
    if context is None:
        return
    _require_object(context, field="context")
    known = schema.get("properties", {})
    for key in context if schema.get("additionalProperties") is False else ():
        if key not in known:
            takes = listed([f"“{name}”" for name in known], "and")
            raise Invalid.at(
                f"context.{shorten(key, 60)}", f"The context has no “{shorten(key, 60)}”. It takes {takes}."
            )
    if faults := schema_faults(context, schema, prefix="context"):
        raise Invalid(fields=faults)


def check_configurable(configurable: Json) -> None:
    _require_object(configurable, field="configurable")
    for key in configurable:
        if key in _RESERVED_KEYS or key.startswith(_RESERVED_PREFIXES):
            raise Invalid.at("configurable", f"“configurable” cannot set “{shorten(key, 60)}”: that key is reserved.")


def _require_object(value: Json, *, field: str) -> None:
    if not isinstance(value, dict):
        raise Invalid.at(field, f'“{field}” must be a JSON object, such as {{"user_id": "u1"}}.')
    require_exact(value, field=field)
