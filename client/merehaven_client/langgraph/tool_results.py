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
from ..domain.messages import Message, messages_in, read_messages
from ..domain.values import as_text, same, to_json
from ..replies import Decision


class ToolResults(BaseCallbackHandler):
    """Gives each approval the reply of the first call of exactly its action, in the graph or in any subagent."""

    run_inline = True

    def __init__(self, decisions: Sequence[Decision]) -> None:
        self.replies: dict[str, Message] = {}
        """By the decision's id."""
        self._uncalled = {each.id: each.action for each in decisions if each.action}
        self._calls: dict[UUID, str] = {}
        """The decision that each call is made under, by LangChain's id for the call."""
        self._lock = threading.Lock()

    def on_tool_start(
        self, serialized: dict[str, Any], input_str: str, *, run_id: UUID, inputs: object = None, **others: Any
    ) -> None:
        with self._lock:
            for decision, action in self._uncalled.items():
                if action.name == serialized.get("name") and same(action.args, to_json(inputs)):
                    self._calls[run_id] = decision
                    del self._uncalled[decision]
                    return

    def on_tool_end(self, output: object, *, run_id: UUID, **others: Any) -> None:
        if run_id in self._calls and (reply := _reply_in(output)):
            self.replies[self._calls[run_id]] = reply

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **others: Any) -> None:
        if run_id in self._calls and not isinstance(error, GraphBubbleUp):
            self.replies[self._calls[run_id]] = Message(type="tool", content=describe_error(error), is_error=True)


def _reply_in(output: object) -> Message | None:
    """A tool gives a message if a model called it, a bare value if code did, or a command that holds a message."""
    if not isinstance(output, ToolMessage | Command):
        return Message(type="tool", content=as_text(without_files(to_json(output))))
    update = output.update if isinstance(output, Command) else {"messages": [output]}
    messages = read_messages(messages_in(without_files(to_json(update))))
    return next((each for each in reversed(messages) if each.type == "tool"), None)
