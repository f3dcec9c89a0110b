"""What came of the calls in a resumed run of the OpenAI Agents SDK.

The SDK turns a failure into text for the model, and keeps nothing that tells it from a result. So a listener is put in
front of the callbacks that make that text. It passes each call on, and hears only the run that is being watched.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

from agents.tool import (
    default_tool_timeout_error_message,
    resolve_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)

from agents import (
    FunctionTool,
    RunResult,
    ToolApprovalItem,
    ToolCallOutputItem,
    default_tool_error_function,
)

from .domain.values import JsonObject, to_json
from .replies import Decision
from .tool_calls import outcome, returned


@dataclass
class Heard:
    """What the listeners heard of one run, by call id."""

    results: dict[str | None, object] = field(default_factory=dict)
    failures: dict[str | None, str] = field(default_factory=dict)

    def reports(self, item: ToolApprovalItem, decision: Decision) -> list[JsonObject]:
        """The reports of a call, or none if it was not heard to end."""
        if item.call_id in self.failures:
            return [outcome(decision, "unknown", self.failures[item.call_id])]
        return returned(decision, self.results[item.call_id]) if item.call_id in self.results else []


_heard: ContextVar[Heard] = ContextVar("heard")


@contextmanager
def watching(items: list[ToolApprovalItem]) -> Iterator[Heard]:
    for item in items:
        for tool in item.agent.tools:
            if isinstance(tool, FunctionTool) and tool.name == item.name:
                _listen_to(tool)
        for server in item.agent.mcp_servers:
            server.custom_data_extractor = _listener(_note_mcp_result, server.custom_data_extractor)
    token = _heard.set(Heard())
    try:
        yield _heard.get()
    finally:
        _heard.reset(token)


def with_listener(run_options: dict[str, Any]) -> dict[str, Any]:
    """The options, with a listener in front of the run's own way to word a failure."""
    config = run_options.get("run_config")
    if isinstance(config, Mapping):
        formatter = _listener(_note_formatted_error, config.get("tool_error_formatter"))
        return run_options | {"run_config": {**config, "tool_error_formatter": formatter}}
    if config:
        formatter = _listener(_note_formatted_error, config.tool_error_formatter)
        return run_options | {"run_config": replace(config, tool_error_formatter=formatter)}
    return run_options


def reports_of_unheard(item: ToolApprovalItem, decision: Decision, run: RunResult) -> list[JsonObject]:
    """The reports of a call that no listener heard, from what the model was told."""
    outputs = (each for each in reversed(run.new_items) if isinstance(each, ToolCallOutputItem))
    reply = next((each for each in outputs if to_json(each.raw_item).get("call_id") == item.call_id), None)
    is_function = to_json(item.raw_item).get("type") == "function_call"
    if reply is None and (run.interruptions or not is_function):
        # It is an agent that has now paused in its turn, or it ran inside one or at the model's provider.
        return [outcome(decision, "ran", "The run went on with the approval")]
    refusals = [each.output.behavior.get("message") for each in run.tool_input_guardrail_results]
    if reply and reply.output in filter(None, refusals):
        return [outcome(decision, "not_done", "The tool’s guardrail stopped the call")]
    if reply is None or is_function or to_json(reply.raw_item).get("status") == "failed":
        return [outcome(decision, "unknown", "The tool gave no result")]
    return returned(decision, reply.output)


@dataclass(frozen=True)
class _Listener:
    note: Callable[[Heard, Any], None]
    callback: Callable[..., Any] | None

    def __call__(self, about: Any, *more: Any) -> Any:
        self.note(_heard.get(Heard()), about)
        return self.callback(about, *more) if self.callback else None


def _listener(note: Callable[[Heard, Any], None], callback: Callable[..., Any] | None) -> _Listener:
    return callback if isinstance(callback, _Listener) else _Listener(note, callback)


def _listen_to(tool: FunctionTool) -> None:
    tool.custom_data_extractor = _listener(_note_result, tool.custom_data_extractor)
    if tool.timeout_error_function:
        tool.timeout_error_function = _listener(_note_timeout, tool.timeout_error_function)
    on_failure = resolve_function_tool_failure_error_function(tool)
    # The default is left in place, since the SDK keeps errors out of its traces only when it finds that very function.
    if on_failure not in (None, default_tool_error_function):
        set_function_tool_failure_error_function(tool, _listener(_note_error, on_failure))


def _note_result(heard: Heard, ended: Any) -> None:
    context, tool = ended.tool_context, ended.tool
    timed_out = default_tool_timeout_error_message(tool_name=tool.name, timeout_seconds=tool.timeout_seconds or 0)
    text = ended.output if isinstance(ended.output, str) else None
    if text == default_tool_error_function(context, Exception()):
        _note_error(heard, context)
    elif text == timed_out:
        _note_timeout(heard, context)
    else:
        heard.results[context.tool_call_id] = ended.output


def _note_mcp_result(heard: Heard, ended: Any) -> None:
    call_id = getattr(ended.run_context, "tool_call_id", None)
    if ended.is_error:
        heard.failures[call_id] = "The call ended in an error"
    else:
        heard.results[call_id] = ended.tool_output


def _note_error(heard: Heard, context: Any) -> None:
    heard.failures[getattr(context, "tool_call_id", None)] = "The tool raised an error"


def _note_timeout(heard: Heard, context: Any) -> None:
    heard.failures[getattr(context, "tool_call_id", None)] = "The tool ran out of time"


def _note_formatted_error(heard: Heard, error: Any) -> None:
    if error.kind == "tool_exception":
        heard.failures[error.call_id] = "The tool raised an error"
