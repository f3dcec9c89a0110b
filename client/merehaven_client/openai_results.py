"""What came of the calls in a resumed run of the OpenAI Agents SDK.

The SDK turns a failure into text for the model, and keeps nothing that tells it from a result. So a listener is put in
front of the callbacks that make that text. It passes each call on, and hears only the run that is being watched.
"""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

from agents.tool import (
    resolve_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)

from agents import (
    CustomTool,
    FunctionTool,
    RunContextWrapper,
    RunResult,
    ToolApprovalItem,
    ToolCallOutputItem,
    ToolOriginType,
    default_tool_error_function,
)

from .domain.values import JsonObject, to_json
from .replies import Decision
from .tool_calls import outcome, returned

_RAISED = "The tool raised an error"
_TIMED_OUT = "The tool ran out of time"
_TIMEOUT_TEXT = re.compile(r"Tool '.+' timed out after \S+ seconds\.")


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
            if isinstance(tool, CustomTool) and not isinstance(tool.on_invoke_tool, _CustomToolListener):
                tool.on_invoke_tool = _CustomToolListener(tool.on_invoke_tool)
        for server in item.agent.mcp_servers:
            _listen_to_server(server)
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
    origin = item.tool_origin.type if item.tool_origin else None
    no_result = [outcome(decision, "unknown", "The tool gave no result")]
    if reply is None:
        has_paused = origin == ToolOriginType.AGENT_AS_TOOL and run.interruptions
        is_hosted = to_json(item.raw_item).get("type") == "mcp_approval_request"
        return [outcome(decision, "ran", "The run went on with the approval")] if has_paused or is_hosted else no_result
    refusals = [each.output.behavior.get("message") for each in run.tool_input_guardrail_results]
    if reply.output in filter(None, refusals):
        return [outcome(decision, "not_done", "The tool’s guardrail stopped the call")]
    # An MCP server's every reply is heard, so an unheard call had none.
    if origin == ToolOriginType.MCP or _failure_in(reply.output, run.context_wrapper) or _says_it_failed(reply):
        return no_result
    return returned(decision, reply.output)


def _says_it_failed(reply: ToolCallOutputItem) -> bool:
    """Whether a patch failed, or a shell command ran out of time."""
    raw = to_json(reply.raw_item)
    commands = raw["output"] if raw.get("type") == "shell_call_output" else ()
    return raw.get("status") == "failed" or any(each["outcome"]["type"] == "timeout" for each in commands)


def _failure_in(output: object, context: RunContextWrapper[Any]) -> str | None:
    """What went wrong, if this is one of the SDK's own texts for a failure."""
    if not isinstance(output, str):
        return None
    if output == default_tool_error_function(context, Exception()):
        return _RAISED
    return _TIMED_OUT if _TIMEOUT_TEXT.fullmatch(output) else None


@dataclass(frozen=True)
class _Listener:
    note: Callable[[Heard, Any], None]
    callback: Callable[..., Any] | None

    def __call__(self, about: Any, *more: Any) -> Any:
        self.note(_heard.get(Heard()), about)
        return self.callback(about, *more) if self.callback else None


@dataclass(frozen=True)
class _CustomToolListener:
    invoke: Callable[[Any, str], Any]

    async def __call__(self, context: Any, text: str) -> Any:
        try:
            result = self.invoke(context, text)
            return await result if inspect.isawaitable(result) else result
        except Exception:
            _note_error(_heard.get(Heard()), context)
            raise


def _listener(note: Callable[[Heard, Any], None], callback: Callable[..., Any] | None) -> _Listener:
    return callback if isinstance(callback, _Listener) else _Listener(note, callback)


def _listen_to_server(server: Any) -> None:
    server.custom_data_extractor = _listener(_note_mcp_result, server.custom_data_extractor)


def _listen_to(tool: FunctionTool) -> None:
    # An MCP tool that was converted by hand has no public way back to its server.
    if reference := getattr(tool, "_mcp_server_ref", None):
        _listen_to_server(reference())
    tool.custom_data_extractor = _listener(_note_result, tool.custom_data_extractor)
    for guardrail in tool.tool_output_guardrails or ():  # Each may put its own text in the place of a failure's.
        guardrail.name = guardrail.get_name()
        guardrail.guardrail_function = _listener(_note_unguarded_result, guardrail.guardrail_function)
    if tool.timeout_error_function:
        tool.timeout_error_function = _listener(_note_timeout, tool.timeout_error_function)
    on_failure = resolve_function_tool_failure_error_function(tool)
    # The default is left in place, since the SDK keeps errors out of its traces only when it finds that very function.
    if on_failure not in (None, default_tool_error_function):
        set_function_tool_failure_error_function(tool, _listener(_note_error, on_failure))


def _note_result(heard: Heard, ended: Any) -> None:
    heard.results[ended.tool_context.tool_call_id] = ended.output
    _note_failure_text(heard, ended.tool_context, ended.output)


def _note_unguarded_result(heard: Heard, ended: Any) -> None:
    _note_failure_text(heard, ended.context, ended.output)


def _note_failure_text(heard: Heard, context: Any, output: object) -> None:
    if failure := _failure_in(output, context):
        heard.failures[context.tool_call_id] = failure


def _note_mcp_result(heard: Heard, ended: Any) -> None:
    call_id = getattr(ended.run_context, "tool_call_id", None)
    if ended.is_error:
        heard.failures[call_id] = "The call ended in an error"
    else:
        heard.results[call_id] = ended.tool_output


def _note_error(heard: Heard, context: Any) -> None:
    heard.failures[getattr(context, "tool_call_id", None)] = _RAISED


def _note_timeout(heard: Heard, context: Any) -> None:
    heard.failures[getattr(context, "tool_call_id", None)] = _TIMED_OUT


def _note_formatted_error(heard: Heard, error: Any) -> None:
    if error.kind == "tool_exception":
        heard.failures[error.call_id] = _RAISED
