"""Where the guard takes hold of LangGraph and LangChain. Outside a guarded run, each hook does nothing.

None of these places has a public way in. tests/integration/test_langgraph_facts.py fails if one of them moves.
"""

import asyncio
import functools
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from types import FrameType, FunctionType
from typing import Any

from langchain_core.tools import BaseTool
from langgraph._internal._constants import CONF, CONFIG_KEY_CHECKPOINTER, CONFIG_KEY_TASK_ID
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.pregel import _retry, _runner
from langgraph.types import PregelExecutableTask, interrupt

from . import bypass, chat_models
from .asking import ask
from .run import GUARD
from .step import CURRENT, Step, Waits
from .stopping import Abort, GatedCall, NoLongerAsks

_WAYS_TO_ASK = {"interrupt", "ask"}


@functools.cache
def install() -> None:
    _runner.run_with_retry = _run_task  # type: ignore[attr-defined]
    _runner.arun_with_retry = _arun_task  # type: ignore[attr-defined]
    _intercept(interrupt, _interrupt)
    _intercept(uuid.uuid1, _new_uuid)
    _intercept(uuid.uuid4, _new_uuid)
    _guard_tools()
    chat_models.install()


def _intercept(function: Any, hook: Callable[..., Any]) -> None:
    """Have every call of a function go to the hook, also from modules that have already imported it by name."""
    original = FunctionType(function.__code__, function.__globals__, argdefs=function.__defaults__)
    original.__kwdefaults__ = function.__kwdefaults__

    def stand_in(*args: Any, _hook: Callable[..., Any], **kwargs: Any) -> Any:
        return _hook(*args, **kwargs)

    function.__code__ = stand_in.__code__
    function.__kwdefaults__ = {"_hook": functools.partial(hook, original)}
    function.__wrapped__ = original


def _step_for(task: PregelExecutableTask) -> Step | None:
    """A task of a subgraph that saves no checkpoints counts as part of the step that called it."""
    configurable = task.config[CONF]
    if GUARD not in configurable or configurable.get(CONFIG_KEY_CHECKPOINTER) is None:
        return None
    return Step(task, configurable[GUARD], CURRENT.get())


@contextmanager
def _unwrapping_aborts() -> Iterator[None]:
    try:
        yield
    except Abort as abort:
        raise abort.halt from None


def _on_leaving(step: Step, error: BaseException) -> Waits:
    if isinstance(error, GraphInterrupt):
        return step.pause(error.args[0])
    if isinstance(error, NoLongerAsks):
        return step.stop_unasked()
    return step.fail() if isinstance(error, Exception) and not isinstance(error, GraphBubbleUp) else []


def _run_task(task: PregelExecutableTask, *args: Any, **kwargs: Any) -> Any:
    if (step := _step_for(task)) is None:
        return _retry.run_with_retry(task, *args, **kwargs)
    if stand_in := step.stand_in():
        return _retry.run_with_retry(stand_in, *args, **kwargs)
    token = CURRENT.set(step)
    try:
        with _unwrapping_aborts():
            _wait(step.begin())
            step.require_first_start()
            with traced_if_needed():
                result = _retry.run_with_retry(task, *args, **kwargs)  # type: ignore[func-returns-value]
            step.finish()
            return result
    except BaseException as error:
        _wait(_on_leaving(step, error))
        raise
    finally:
        step.end()
        CURRENT.reset(token)


async def _arun_task(task: PregelExecutableTask, *args: Any, **kwargs: Any) -> Any:
    if (step := _step_for(task)) is None:
        return await _retry.arun_with_retry(task, *args, **kwargs)
    if stand_in := step.stand_in():
        return await _retry.arun_with_retry(stand_in, *args, **kwargs)
    token = CURRENT.set(step)
    try:
        with _unwrapping_aborts():
            await _await(step.begin())
            step.require_first_start()
            with traced_if_needed():
                result = await _retry.arun_with_retry(task, *args, **kwargs)  # type: ignore[func-returns-value]
            step.finish()
            return result
    except BaseException as error:
        await _await(_on_leaving(step, error))
        raise
    finally:
        step.end()
        CURRENT.reset(token)


def _wait(waits: Waits) -> None:
    for each in waits:
        each.result()


async def _await(waits: Waits) -> None:
    for each in waits:
        await asyncio.shield(asyncio.wrap_future(each))


def traced_if_needed() -> AbstractContextManager[None]:
    """Enter this in each thread that runs code of the current step."""
    step = CURRENT.get()
    return bypass.tracing(_trace) if step and step.earlier.route and step.has_yet_to_ask else nullcontext()


def _trace(frame: FrameType, event: str, argument: object) -> bypass.TraceFunction | None:
    step = CURRENT.get()
    return bypass.watch(step.earlier.route, frame, step.require_question) if step and step.earlier.route else None


def _interrupt(original: Callable[..., Any], value: object, **options: Any) -> Any:
    step = CURRENT.get()
    call = functools.partial(original, value, **options)
    if step is None or step.task.id != get_config()[CONF].get(CONFIG_KEY_TASK_ID):
        return call()
    return ask(step, call, value, sys._getframe(2))


def _new_uuid(original: Callable[..., uuid.UUID], *args: Any, **kwargs: Any) -> uuid.UUID:
    made = original(*args, **kwargs)
    if (step := CURRENT.get()) and step.guard.terms.shown:
        step.uuids.add(made.hex)
    return made


def _guard_tools() -> None:
    run, arun = BaseTool.run, BaseTool.arun

    @functools.wraps(run)
    def guarded_run(tool: BaseTool, *args: Any, **kwargs: Any) -> Any:
        _admit(tool)
        with traced_if_needed():
            return run(tool, *args, **kwargs)

    @functools.wraps(arun)
    async def guarded_arun(tool: BaseTool, *args: Any, **kwargs: Any) -> Any:
        _admit(tool)
        return await arun(tool, *args, **kwargs)

    BaseTool.run = guarded_run  # type: ignore[method-assign,assignment]
    BaseTool.arun = guarded_arun  # type: ignore[method-assign,assignment]


def _admit(tool: BaseTool) -> None:
    if step := CURRENT.get():
        if tool.name in step.guard.terms.gated.tools:
            raise Abort(step.halt(GatedCall(tool.name, asks_itself=_asks_itself(tool))))
        step.admit(tool.name)


def _asks_itself(tool: BaseTool) -> bool:
    function = getattr(tool, "func", None) or getattr(tool, "coroutine", None) or tool._run
    return bool(_WAYS_TO_ASK & set(getattr(getattr(function, "__code__", None), "co_names", ())))
