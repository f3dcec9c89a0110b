"""For the controls alone: importing this into a runner lets the harness take out one of its guards at a time."""

from importlib import import_module
from typing import Any

from ...shared_files import SharedFiles
from ..kinds import Guard
from .graphs import inbox

__all__ = ["inbox"]

_step = import_module("_merehaven.runner.guard.step")  # A runner knows our package by this name.
_is_declared_repeatable = _step.kinds.is_declared_repeatable
_has_yet_to_ask = _step.Step.has_yet_to_ask.fget
_changed_fields = _step.Step.changed_fields


def _is_out(guard: Guard) -> bool:
    return SharedFiles.from_environment().orders().removed == guard


def _repeatable(*args: Any) -> bool:
    return _is_out(Guard.RECORD) or bool(_is_declared_repeatable(*args))


_step.kinds.is_declared_repeatable = _repeatable
_step.Step.has_yet_to_ask = property(lambda step: not _is_out(Guard.MUST_ASK) and _has_yet_to_ask(step))
_step.Step.changed_fields = lambda *args: [] if _is_out(Guard.COMPARISON) else _changed_fields(*args)
