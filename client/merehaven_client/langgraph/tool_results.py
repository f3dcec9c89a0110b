"""Finding what each approved tool call replied, so that a declined payment does not read like a paid one."""

from collections.abc import Sequence

from ..domain.messages import Message, calls_in, messages_in, read_messages
from ..domain.threads import Interrupt
from ..domain.values import Json, JsonObject, same, to_json
from ..replies import Decision
from .record import Position


def replies_to(decisions: Sequence[Decision], pause: Interrupt, before: Position, now: Position) -> dict[str, Message]:
    """By decision: the tool's message that answers its call. Empty unless the pause is in the middleware's format."""
    turn = next((each for each in reversed(_messages_at(before)) if each["type"] == "ai"), {})
    unmatched = calls_in(turn)
    results = _results_of(turn, _messages_at(now))
    replies = {}
    for decision, asked in zip(decisions, _calls_asked_about(pause.value), strict=False):
        if call := next((each for each in unmatched if _is_the_call(each, asked)), None):
            unmatched.remove(call)
            if decision.action and call["id"] in results:
                replies[decision.id] = results[call["id"]]
    return replies


def _messages_at(position: Position) -> list[JsonObject]:
    return messages_in(to_json(position.snapshot.values))


def _calls_asked_about(payload: Json) -> list[JsonObject]:
    if not isinstance(payload, dict):
        return []
    calls = [payload] if payload.get("type") == "tool_approval" else payload.get("action_requests")
    return calls if isinstance(calls, list) and all(isinstance(call, dict) for call in calls) else []


def _is_the_call(made: JsonObject, asked: JsonObject) -> bool:
    is_alike = made["name"] == asked.get("name") and same(made["args"], asked.get("args"))
    return is_alike and asked.get("tool_call_id", made["id"]) == made["id"]


def _results_of(turn: JsonObject, messages: Sequence[JsonObject]) -> dict[str, Message]:
    """By call: the results that follow this message of the model's. Some models use a call's id again later."""
    results = {}
    is_in_turn = False
    for message in messages:
        if message["type"] == "ai":
            is_in_turn = bool(turn.get("id")) and message.get("id") == turn["id"]
        elif is_in_turn and message["type"] == "tool":
            (results[message.get("tool_call_id", "")],) = read_messages([message])
    return results
