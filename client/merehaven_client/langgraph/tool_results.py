"""Hearing what each approved tool call replies, so that a declined payment does not read like a paid one."""

import threading
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import ToolMessage
from langgraph.errors import GraphBubbleUp
from langgraph.types import Command

from ..domain.errors import describe_error
from ..domain.files import without_files
from ..domain.messages import Message, calls_in, messages_in, read_messages
from ..domain.proposals import Action, DecisionType
from ..domain.tool_replies import reply_to
from ..domain.values import JsonObject, as_text, same, to_json
from ..replies import Decision
from .record import Position


class ToolResults(BaseCallbackHandler):
    """Gives each approval the reply of the first call of exactly its action, in the graph or in any subagent.

    If that call raises and is tried again, the later reply counts.
    """

    run_inline = True

    def __init__(self, decisions: Sequence[Decision]) -> None:
        self._actions = {each.id: each.action for each in decisions if each.action}
        self._edits = {each.id for each in decisions if each.type is DecisionType.EDIT}
        self._calls: dict[UUID, str] = {}
        """The decision that each call is made under, by LangChain's id for the call."""
        self._heard: dict[str, Message] = {}
        self._lock = threading.Lock()

    def replies(self, before: Position, now: Position) -> dict[str, Message]:
        """By the decision's id. The state has those that no tool gave, such as a middleware's refusal."""
        replies = dict(self._heard)
        unheard = {decision: action for decision, action in self._actions.items() if decision not in replies}
        if not unheard:
            return replies
        earlier = messages_in(to_json(before.snapshot.values))
        messages = messages_in(to_json(now.snapshot.values))
        for decision, action in unheard.items():
            call = _only_open_call(action, earlier, is_edited=decision in self._edits)
            if call and (reply := reply_to(call, messages)):
                replies[decision] = reply
        return replies

    def on_tool_start(
        self, serialized: dict[str, Any], input_str: str, *, run_id: UUID, inputs: object = None, **others: Any
    ) -> None:
        with self._lock:
            for decision, action in self._actions.items():
                is_its_call = action.name == serialized.get("name") and same(action.args, to_json(inputs))
                if is_its_call and decision not in self._calls.values():
                    self._calls[run_id] = decision
                    return

    def on_tool_end(self, output: object, *, run_id: UUID, **others: Any) -> None:
        if run_id in self._calls and (reply := _reply_in(output)):
            self._heard[self._calls[run_id]] = reply

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **others: Any) -> None:
        with self._lock:
            decision = self._calls.pop(run_id, None)
            if decision and not isinstance(error, GraphBubbleUp):
                self._heard[decision] = Message(type="tool", content=describe_error(error), is_error=True)


def _only_open_call(action: Action, messages: list[JsonObject], *, is_edited: bool) -> tuple[str, str] | None:
    """The ids of the model's last turn and of its unanswered call of this action, if no other could be meant."""
    turn = next((each for each in reversed(messages) if each["type"] == "ai"), {})
    named = [call for call in calls_in(turn) if call["name"] == action.name]
    alike = [call for call in named if is_edited or same(call["args"], action.args)]
    if len(alike) != 1:
        return None
    call = (turn.get("id", ""), alike[0]["id"])
    return None if reply_to(call, messages) else call


def _reply_in(output: object) -> Message | None:
    """A tool gives a bare value if code called it. For a model it gives a message, a command, or a list of those."""
    parts = output if isinstance(output, list) and output else [output]
    if not all(isinstance(part, ToolMessage | Command) for part in parts):
        return Message(type="tool", content=as_text(without_files(to_json(output))))
    updates = [part.update if isinstance(part, Command) else {"messages": [part]} for part in parts]
    messages = [message for update in updates for message in messages_in(without_files(to_json(update)))]
    return next((each for each in reversed(read_messages(messages)) if each.type == "tool"), None)
