"""Tasks that give a step's result without running its code, once a person has said that they may."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from langgraph._internal._constants import RETURN
from langgraph._internal._runnable import RunnableCallable, RunnableSeq
from langgraph.types import PregelExecutableTask

from . import kinds
from .step import Step


def replacement_for(step: Step) -> PregelExecutableTask | None:
    terms = step.guard.terms
    task = step.task
    if found := step.found_to_have_acted():
        step.settle_questions()
        return _returning(task, kinds.output_for(task, found))
    if terms.waives_questions and (writes := step.earlier.set_aside) is not None:
        step.settle_questions()
        return replace(task, proc=RunnableCallable(lambda _: _write(task, writes)))
    return None


def _returning(task: PregelExecutableTask, output: object) -> PregelExecutableTask:
    """Copy the task so that it returns this output. Its writers still run, and with them its conditional edges."""
    writers = task.proc.steps[1:] if isinstance(task.proc, RunnableSeq) else []
    return replace(task, proc=RunnableSeq(RunnableCallable(lambda _: output), *writers))


def _write(task: PregelExecutableTask, writes: Sequence[tuple[str, Any]]) -> object:
    task.writes.extend((channel, value) for channel, value in writes)
    return dict(writes).get(RETURN)
