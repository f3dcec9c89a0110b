"""LangChain callbacks that count a hosted run's tokens, and open a span for each node, model call and tool."""

import threading
from collections import Counter
from typing import TYPE_CHECKING, Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.outputs import LLMResult
from langgraph.errors import GraphBubbleUp

from ...core import tracing
from ...domain.values import storable
from ..guard.chat_models import REPLAYED

if TYPE_CHECKING:
    from opentelemetry.trace import Span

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


class RunCallbacks(BaseCallbackHandler):
    run_inline = True  # It is quick, and a thread for each event would not be.

    def __init__(self) -> None:
        self._tracer = tracing.tracer()
        self._lock = threading.Lock()
        self._tokens: Counter[tuple[str, str]] = Counter()
        self._models: dict[UUID, str] = {}
        self._open: dict[UUID, Span] = {}
        self._nearest: dict[UUID | None, Span | None] = {}
        """For each of LangChain's runs, its own span or else the closest one around it."""

    def finish(self) -> dict[tuple[str, str], int]:
        """End any span that a time limit left open, and return the tokens by model and direction."""
        for run_id in list(self._open):
            self._end(run_id)
        with self._lock:
            return dict(+self._tokens)

    def _start(self, name: str, attributes: dict[str, str], run: dict[str, Any], kind: str = "INTERNAL") -> None:
        if self._tracer:
            from opentelemetry.trace import SpanKind, set_span_in_context

            nearest = self._nearest.get(run.get("parent_run_id"))
            if name:
                context = set_span_in_context(nearest) if nearest else None
                nearest = self._tracer.start_span(name, context, SpanKind[kind], attributes)
                self._open[run["run_id"]] = nearest
            self._nearest[run["run_id"]] = nearest

    def _end(self, run_id: UUID, error: BaseException | None = None) -> None:
        if span := self._open.pop(run_id, None):
            if isinstance(error, GraphBubbleUp):
                span.set_attribute("langgraph.paused", True)
            elif error:
                tracing.mark_failed(span, error)
            span.end()

    def on_chain_start(self, serialized: Any, inputs: Any, **run: Any) -> None:
        is_node = any(tag.startswith("graph:step:") for tag in run.get("tags") or ())
        node = str((run.get("metadata") or {}).get("langgraph_node", ""))
        self._start(f"node {node}" if is_node else "", {"langgraph.node": node}, run)

    def _start_model(self, operation: str, serialized: Any, run: dict[str, Any]) -> None:
        metadata = run.get("metadata") or {}
        named = metadata.get("ls_model_name") or (serialized or {}).get("name") or "unknown"
        self._models[run["run_id"]] = model = storable(str(named))[:100]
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
        tool = str((serialized or {}).get("name", ""))
        self._start(f"execute_tool {tool}", {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool}, run)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **run: Any) -> None:
        # Each of several choices repeats the whole call's figures.
        first = next((choices[0] for choices in response.generations if choices), None)
        used = getattr(getattr(first, "message", None), "usage_metadata", None) or {}
        if first and (first.generation_info or {}).get(REPLAYED):
            used = {}
        model = self._models.pop(run_id, "unknown")
        for direction in ("input", "output") if used else ():
            with self._lock:
                self._tokens[model, direction] += (count := used.get(f"{direction}_tokens", 0))
            if span := self._open.get(run_id):
                span.set_attribute(f"gen_ai.usage.{direction}_tokens", count)
        self._end(run_id)

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **run: Any) -> None:
        self._end(run_id)

    def on_tool_end(self, output: Any, *, run_id: UUID, **run: Any) -> None:
        self._end(run_id)

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **run: Any) -> None:
        self._end(run_id, error)

    on_llm_error = on_tool_error = on_chain_error
