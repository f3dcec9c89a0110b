"""Installing the guard's hooks in LangGraph and LangChain. Outside a guarded run, each hook does nothing.

None of these places has a public way in. tests/runtime/test_langgraph_facts.py fails if one of them moves.
"""

import asyncio
import functools
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FunctionType
from typing import Any

from langgraph._internal._constants import CONF, CONFIG_KEY_CHECKPOINTER, CONFIG_KEY_TASK_ID
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.pregel import _retry, _runner
from langgraph.types import PregelExecutableTask, interrupt

from . import chat_models, subgraphs, tools
from .asking import ask
from .exceptions import Abort, NoLongerAsks
from .line_tracer import traced_if_needed
from .run import GUARD
from .step import CURRENT, Step, Waits
from .supplied_results import replacement_for


@functools.cache
def install() -> None:
    _runner.run_with_retry = _run_task  # type: ignore[attr-defined]
    _runner.arun_with_retry = _arun_task  # type: ignore[attr-defined]
    _intercept(interrupt, _interrupt)
    _intercept(uuid.uuid1, _new_uuid)
    _intercept(uuid.uuid4, _new_uuid)
    tools.install()
    subgraphs.install()
    chat_models.install()


def _intercept(function: Any, hook: Callable[..., Any]) -> None:
    """Have every call of a function go to the hook, also from modules that have already imported it by name."""
    original = FunctionType(function.__code__, function.__globals__, argdefs=function.__defaults__)
    original.__kwdefaults__ = function.__kwdefaults__

    def call_hook(*args: Any, _hook: Callable[..., Any], **kwargs: Any) -> Any:
        return _hook(*args, **kwargs)

    function.__code__ = call_hook.__code__
    function.__kwdefaults__ = {"_hook": functools.partial(hook, original)}
    function.__wrapped__ = original


def _step_for(task: PregelExecutableTask) -> Step | None:
    """Make a task's Step, if it is guarded. In a subgraph that saves no checkpoints it is part of the calling step."""
    configurable = task.config[CONF]
    if GUARD not in configurable or configurable.get(CONFIG_KEY_CHECKPOINTER) is None:
        return None
    return Step(task, configurable[GUARD], CURRENT.get())


@contextmanager
def _unwrapping_aborts() -> Iterator[None]:
    try:
        yield
    except Abort as abort:
        raise abort.reason from None


def _on_leaving(step: Step, error: BaseException) -> Waits:
    if isinstance(error, GraphInterrupt):
        return step.pause(error.args[0])
    if isinstance(error, NoLongerAsks):
        return step.stop_unasked()
    return step.fail(error) if isinstance(error, Exception) and not isinstance(error, GraphBubbleUp) else []


def _run_task(task: PregelExecutableTask, *args: Any, **kwargs: Any) -> Any:
    if (step := _step_for(task)) is None:
        return _retry.run_with_retry(task, *args, **kwargs)
    step.keep_waiting_if_unanswered()
    to_run = replacement_for(step) or task
    token = CURRENT.set(step)
    try:
        with _unwrapping_aborts():
            _wait(step.begin())
            step.require_first_start()
            with traced_if_needed():
                result = _retry.run_with_retry(to_run, *args, **kwargs)  # type: ignore[func-returns-value]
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
    step.keep_waiting_if_unanswered()
    to_run = replacement_for(step) or task
    token = CURRENT.set(step)
    try:
        with _unwrapping_aborts():
            await _await(step.begin())
            step.require_first_start()
            with traced_if_needed():
                result = await _retry.arun_with_retry(to_run, *args, **kwargs)  # type: ignore[func-returns-value]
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


def _interrupt(original: Callable[..., Any], value: object, **options: Any) -> Any:
    step = CURRENT.get()
    call = functools.partial(original, value, **options)
    if step is None or step.task.id != get_config()[CONF].get(CONFIG_KEY_TASK_ID):
        return call()
    return ask(step, call, value, sys._getframe(2))


def _new_uuid(original: Callable[..., uuid.UUID], *args: Any, **kwargs: Any) -> uuid.UUID:
    made = original(*args, **kwargs)
    if step := CURRENT.get():
        step.uuids.add(made.hex)
    return made
