"""The conversation that goes with a request, cut to what a review shows."""

from collections.abc import Sequence

from .domain.values import Json, as_text, to_json

_MOST_MESSAGES = 50
_MOST_CHARACTERS = 20_000
_MOST_BYTES = 400_000
_KEPT = ("type", "role", "content", "name", "tool_calls")


def to_send(messages: Sequence[object]) -> list[Json]:
    """The latest messages as JSON, as many as leave room for the payload."""
    kept: list[Json] = []
    size = 0
    for message in reversed(messages[-_MOST_MESSAGES:]):
        shown = _as_shown(to_json(message))
        size += len(as_text(shown).encode())
        if size > _MOST_BYTES:
            break
        kept.append(shown)
    if left_out := len(messages) - len(kept):
        kept = [*kept[: _MOST_MESSAGES - 1], {"type": "system", "content": f"({left_out:,} or more earlier messages)"}]
    return kept[::-1]


def _as_shown(message: Json) -> Json:
    if isinstance(message, dict) and "content" in message:
        message = {"content": ""} | {key: message[key] for key in _KEPT if message.get(key) is not None}
    return _clipped(message)


def _clipped(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _clipped(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_clipped(item) for item in value]
    if isinstance(value, str) and len(value) > _MOST_CHARACTERS:
        return f"{value[: _MOST_CHARACTERS - 50]}… ({len(value):,} characters in all)"
    return value
