"""Starting a subgraph afresh when the node that calls it, run again, gives it other input.

LangGraph would resume it from its old state. It would ask the old question and get the answer, and the node would
then act on its new values.
"""

import asyncio
import functools
from concurrent.futures import Future
from typing import Any
from uuid import uuid4

from langgraph._internal._config import patch_configurable
from langgraph._internal._constants import CONF, CONFIG_KEY_CHECKPOINT_ID, CONFIG_KEY_CHECKPOINT_NS
from langgraph.pregel._loop import AsyncPregelLoop, PregelLoop

from ...domain.reasking import Shown
from ...domain.values import Json, to_json
from . import kinds
from .step import CURRENT, Step

_set_up = PregelLoop.__init__


def install() -> None:
    PregelLoop.__init__ = functools.wraps(_set_up)(_guarded_set_up)  # type: ignore[method-assign,assignment]


def _guarded_set_up(loop: PregelLoop, *args: Any, **options: Any) -> None:
    _set_up(loop, *args, **options)
    if loop.checkpointer is None:
        _have_nothing_to_wait_for(loop)
    step = CURRENT.get()
    if step is None or not (loop.is_nested and loop.checkpointer) or kinds.only_holds_steps(step.task):
        return
    namespace = loop.checkpoint_config[CONF][CONFIG_KEY_CHECKPOINT_NS]
    if step.task.id not in namespace:  # It keeps one state for the whole thread, which must not be lost.
        return
    given = to_json(loop.input)
    step.note_changes(subgraph=namespace, subgraph_input=given)
    if step.earlier.subgraph == namespace and (changed := _changed_fields(step, given)):
        step.give_up_inner_questions(changed)
        # No checkpoint has this id, so it starts from nothing.
        loop.checkpoint_config = patch_configurable(loop.checkpoint_config, {CONFIG_KEY_CHECKPOINT_ID: str(uuid4())})


def _have_nothing_to_wait_for(loop: Any) -> None:
    """A subgraph that saves no checkpoints inherits our "sync" durability, and fails looking for a save to wait for."""
    loop._put_checkpoint_fut = asyncio.Future() if isinstance(loop, AsyncPregelLoop) else Future()
    loop._put_checkpoint_fut.set_result(None)


def _changed_fields(step: Step, given: Json) -> list[str]:
    if (shown := step.shown_inside) is None:
        return []
    return step.changed_fields(Shown(step.earlier.subgraph_input, shown.at), given)
