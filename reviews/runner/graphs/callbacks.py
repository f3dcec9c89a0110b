"""LangChain callbacks that count a run's tokens, record a span for each node, model call and tool, and make events."""

import threading
import time
from collections import Counter
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.outputs import LLMResult
from langgraph.constants import TAG_HIDDEN, TAG_NOSTREAM
from langgraph.errors import GraphBubbleUp

from ...domain.values import storable
from ..guard.chat_models import REPLAYED
from ..messages import SpanRecord
from .events import Events

# LangChain's names for the providers that OpenTelemetry's GenAI conventions know by another.
_PROVIDERS = {
    "amazon_bedrock": "aws.bedrock",
    "azure": "azure.ai.openai",
    "google_genai": "gcp.gen_ai",
    "google_vertexai": "gcp.vertex_ai",
    "ibm": "ibm.watsonx.ai",
    "mistral": "mistral_ai",
    "xai": "x_ai",
}


@dataclass
class _ModelCall:
    model: str
    node: str
    is_hidden: bool
    """Whether its author has kept its text out of streams."""
    has_streamed: bool = False


class RunCallbacks(BaseCallbackHandler):
    run_inline = True  # It is quick, and a thread for each event would not be.

    def __init__(self, events: Events, *, is_traced: bool) -> None:
        self._events = events
        self._is_traced = is_traced
        self._lock = threading.Lock()
        self._tokens: Counter[tuple[str, str]] = Counter()
        self._models: dict[UUID, _ModelCall] = {}
        self._nodes: dict[UUID, str] = {}
        self._spans: dict[UUID, SpanRecord] = {}
        self._nearest: dict[UUID | None, str] = {}
        """For each of LangChain's runs, the id of its own span or else of the closest one around it."""

    def take_usage(self) -> tuple[list[tuple[str, str, int]], list[SpanRecord]]:
        """The tokens, by model and direction, and the spans since this was last called."""
        with self._lock:
            tokens = [(model, direction, count) for (model, direction), count in self._tokens.items() if count > 0]
            spans = list(self._spans.values())
            self._tokens.clear()
            self._spans.clear()
        return tokens, spans

    def _start(self, name: str, attributes: dict[str, Any], run: dict[str, Any], kind: str = "INTERNAL") -> None:
        if not self._is_traced:
            return
        run_id = run["run_id"]
        nearest = self._nearest.get(run.get("parent_run_id"), "")
        if name:
            with self._lock:
                self._spans[run_id] = SpanRecord(run_id.hex, nearest, name, kind, attributes, time.time_ns())
        self._nearest[run_id] = run_id.hex if name else nearest

    def _end(self, run_id: UUID, error: BaseException | None = None) -> None:
        has_paused = isinstance(error, GraphBubbleUp)
        if node := self._nodes.pop(run_id, ""):
            ending = "paused" if has_paused else "failed"
            self._events.add("step", {"node": node, "status": ending if error else "finished"})
        if span := self._spans.get(run_id):
            span.ended_at = time.time_ns()
            if has_paused:
                span.attributes["langgraph.paused"] = True
            elif error:
                span.error = type(error).__name__

    def on_chain_start(self, serialized: Any, inputs: Any, **run: Any) -> None:
        tags = run.get("tags") or ()
        is_node = any(tag.startswith("graph:step:") for tag in tags)
        node = _node_of(run)
        self._start(f"node {node}" if is_node else "", {"langgraph.node": node}, run)
        if is_node and TAG_HIDDEN not in tags:
            self._nodes[run["run_id"]] = node
            self._events.add("step", {"node": node, "status": "started"})

    def _start_model(self, operation: str, serialized: Any, run: dict[str, Any]) -> None:
        metadata = run.get("metadata") or {}
        named = metadata.get("ls_model_name") or (serialized or {}).get("name") or "unknown"
        model = storable(str(named))[:100]
        is_hidden = not {TAG_NOSTREAM, TAG_HIDDEN}.isdisjoint(run.get("tags") or ())
        self._models[run["run_id"]] = _ModelCall(model, _node_of(run), is_hidden)
        provider = storable(str(metadata.get("ls_provider") or "unknown"))[:100]
        attributes = {
            "gen_ai.operation.name": operation,
            "gen_ai.provider.name": _PROVIDERS.get(provider, provider),
            "gen_ai.request.model": model,
        }
        self._start(f"{operation} {model}", attributes, run, "CLIENT")

    def on_chat_model_start(self, serialized: Any, messages: Any, **run: Any) -> None:
        self._start_model("chat", serialized, run)

    def on_llm_start(self, serialized: Any, prompts: Any, **run: Any) -> None:
        self._start_model("text_completion", serialized, run)

    def on_tool_start(self, serialized: Any, input_str: str, **run: Any) -> None:
        tool = storable(str((serialized or {}).get("name", "")))
        self._start(f"execute_tool {tool}", {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool}, run)

    def on_llm_new_token(self, token: Any, *, chunk: Any = None, run_id: UUID, **run: Any) -> None:
        if call := self._models.get(run_id):
            call.has_streamed = True
            self._add_text(call, run_id, chunk.text if chunk else token)

    def _add_text(self, call: _ModelCall, run_id: UUID, text: object) -> None:
        if text and isinstance(text, str) and not call.is_hidden:
            self._events.add("token", {"text": str(text), "node": call.node, "message": str(run_id)})

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **run: Any) -> None:
        call = self._models.pop(run_id, None)
        # Each of several choices repeats the whole call's figures.
        first = next((choices[0] for choices in response.generations if choices), None)
        if call and first and not (first.generation_info or {}).get(REPLAYED):
            self._count(call, run_id, getattr(getattr(first, "message", None), "usage_metadata", None) or {})
            if not call.has_streamed:
                self._add_text(call, run_id, first.text)
        self._end(run_id)

    def _count(self, call: _ModelCall, run_id: UUID, used: dict[str, int]) -> None:
        for direction in ("input", "output") if used else ():
            count = used.get(f"{direction}_tokens", 0)
            with self._lock:
                self._tokens[call.model, direction] += count
            if span := self._spans.get(run_id):
                span.attributes[f"gen_ai.usage.{direction}_tokens"] = count

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **run: Any) -> None:
        self._end(run_id)

    def on_tool_end(self, output: Any, *, run_id: UUID, **run: Any) -> None:
        self._end(run_id)

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **run: Any) -> None:
        self._end(run_id, error)

    on_llm_error = on_tool_error = on_chain_error


def _node_of(run: dict[str, Any]) -> str:
    return storable(str((run.get("metadata") or {}).get("langgraph_node", "")))
