"""Turning on `bypass`'s trace function, for a step that has yet to come to its question again."""

from contextlib import AbstractContextManager, nullcontext
from types import FrameType

from . import bypass
from .step import CURRENT


def traced_if_needed() -> AbstractContextManager[None]:
    """Trace the current step if it could skip its question. Enter this in each thread that runs its code."""
    step = CURRENT.get()
    return bypass.tracing(_trace) if step and step.earlier.route and step.has_yet_to_ask else nullcontext()


def _trace(frame: FrameType, event: str, argument: object) -> bypass.TraceFunction | None:
    step = CURRENT.get()
    return bypass.tracer_for(step.earlier.route, frame, step.require_question) if step and step.earlier.route else None
