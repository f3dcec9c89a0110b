"""The scripts that drive the two stock agents. Their moves follow from the messages alone."""

import json
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage

from .tools import follow_investment_plan, get_draft, place_trades

MAX_PROPOSALS = 3


def results_in(messages: Sequence[BaseMessage]) -> list[ToolMessage]:
    """What the tools have returned since the latest request."""
    asked_at = max(place for place, each in enumerate(messages) if each.type == "human")
    return [each for each in messages[asked_at:] if isinstance(each, ToolMessage)]


def rejection_in(result: ToolMessage) -> str | None:
    """The reviewer's message, if the middleware gave this result in place of running the tool."""
    if result.status != "error" or not result.text.startswith("User rejected"):
        return None
    return result.text.partition("with reason: ")[2]


def _calling(name: str, args: dict[str, Any], *, turn: int) -> AIMessage:
    return AIMessage("", tool_calls=[ToolCall(name=name, args=args, id=f"{name}_{turn}")])


def put_plan_forward(messages: Sequence[BaseMessage]) -> AIMessage:
    """Given the steps as JSON, call the reviewed tool once."""
    if results_in(messages):
        return AIMessage("Finished.")
    return _calling(follow_investment_plan.name, {"steps": json.loads(messages[-1].text)}, turn=len(messages))


def put_trades_forward(messages: Sequence[BaseMessage]) -> AIMessage:
    """Get the draft and try to place it. If the tool hands back another, try that, up to MAX_PROPOSALS in all."""
    results = results_in(messages)
    if not results:
        return _calling(get_draft.name, {}, turn=len(messages))
    draft = results[-1].artifact or {}
    tries = sum(each.name == place_trades.name for each in results)
    if draft.get("trades") and tries < MAX_PROPOSALS:
        args = {"trades": draft["trades"], "proposal": draft["proposal"]}
        return _calling(place_trades.name, args, turn=len(messages))
    return AIMessage("")  # The graph's `conclude` says what happened.
