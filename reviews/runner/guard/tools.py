"""The hooks through which a step's LangChain tools start: each is counted, and none is repeated under an approval."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from langchain_core.tools import BaseTool
from langgraph.errors import GraphBubbleUp

from ...domain.errors import describe_error
from .exceptions import Abort, GatedCall, TriedAgain
from .line_tracer import traced_if_needed
from .replies import Call
from .step import CURRENT, Step

_WAYS_TO_ASK = {"interrupt", "ask"}

_run = BaseTool.run
_arun = BaseTool.arun


def install() -> None:
    BaseTool.run = functools.wraps(_run)(_guarded_run)  # type: ignore[method-assign,assignment]
    BaseTool.arun = functools.wraps(_arun)(_guarded_arun)  # type: ignore[method-assign,assignment]


def _guarded_run(tool: BaseTool, tool_input: Any, *args: Any, **options: Any) -> Any:
    if (step := CURRENT.get()) is None:
        return _run(tool, tool_input, *args, **options)
    with _calling(step, tool, tool_input, options.get("tool_call_id")) as call:
        if not call.is_replayed:
            with traced_if_needed():
                call.reply = _run(tool, tool_input, *args, **options)
        return call.reply


async def _guarded_arun(tool: BaseTool, tool_input: Any, *args: Any, **options: Any) -> Any:
    if (step := CURRENT.get()) is None:
        return await _arun(tool, tool_input, *args, **options)
    with _calling(step, tool, tool_input, options.get("tool_call_id")) as call:
        if not call.is_replayed:
            call.reply = await _arun(tool, tool_input, *args, **options)
        return call.reply


@contextmanager
def _calling(step: Step, tool: BaseTool, tool_input: object, call_id: str | None) -> Iterator[Call]:
    """Guard a tool call, or raise Abort. What it returns after an answer is kept, in case the step asks again."""
    if tool.name in step.guard.terms.gated.tools:
        raise Abort(step.stop_run(GatedCall(tool.name, asks_itself=_asks_itself(tool))))
    step.count_start(tool.name)
    call = Call([tool.name, call_id or tool_input])
    if step.failed_calls and (error := step.failed_calls.get(call.digest)):
        raise Abort(step.stop_run(TriedAgain(tool.name, error)))
    if step.has_had_an_answer:
        step.replies.look_up(call)
    try:
        yield call
    except Exception as error:
        may_repeat = tool.name in step.guard.terms.settings.repeatable
        if step.is_recorded and not may_repeat and not isinstance(error, GraphBubbleUp):
            step.failed_calls[call.digest] = describe_error(error)
        raise
    call.keep()


def _asks_itself(tool: BaseTool) -> bool:
    function = getattr(tool, "func", None) or getattr(tool, "coroutine", None) or tool._run
    return bool(_WAYS_TO_ASK & set(getattr(getattr(function, "__code__", None), "co_names", ())))
