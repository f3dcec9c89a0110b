"""Agents as someone writes them who has never heard of Merehaven."""

from typing import Any
from uuid import uuid4

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult

MODES = ("batched", "per_call")
APART = {"configurable": {"thread_id": "its own"}}
"""With this, a graph that a node calls is no subgraph, and saves nothing with the thread."""
GO = {"messages": ["Pay them"]}


class Caller(BaseChatModel):
    """Makes its calls in the first turn. In the next it repeats the tools' results."""

    calls: list
    mishaps: Any = ()
    """Errors to raise in that second turn, one at each try."""

    @property
    def _llm_type(self):
        return "caller"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        results = [message.text for message in messages if message.type == "tool"]
        if results and self.mishaps:
            raise self.mishaps.pop()
        calls = [{"id": f"call{n}", "name": name, "args": args} for n, (name, args) in enumerate(self.calls)]
        message = AIMessage("; ".join(results)) if results else AIMessage("", tool_calls=calls)
        return ChatResult(generations=[ChatGeneration(message=message)])


def agent(tools, calls, *, gated=None, mode="batched", mishaps=()):
    gated = {name: True for name, _ in calls} if gated is None else gated
    middleware = [HumanInTheLoopMiddleware(gated, interrupt_mode=mode)] if gated else []
    return create_agent(Caller(calls=calls, mishaps=mishaps), tools, middleware=middleware)


class Wordy(BaseChatModel):
    """Never says the same thing twice, and counts what it has said."""

    said: Any

    @property
    def _llm_type(self):
        return "wordy"

    def _generate(self, messages, stop=None, run_manager=None, **options):
        self.said.append(f"Draft {uuid4().hex[:8]} on {messages[-1].text[:5]}")
        usage = {"input_tokens": 5, "output_tokens": 3, "total_tokens": 8}
        return ChatResult(generations=[ChatGeneration(message=AIMessage(self.said[-1], usage_metadata=usage))])

    def _stream(self, messages, stop=None, run_manager=None, **options):
        for letter in self._generate(messages).generations[0].text:
            yield ChatGenerationChunk(message=AIMessageChunk(letter))
