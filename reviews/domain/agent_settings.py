"""What only a graph's author knows about it: an agent's entry in `merehaven.json`."""

from pydantic import ConfigDict, Field, field_validator

from .displays import ActionDisplay, Name
from .mappings import AnswerMapping
from .proposals import Frozen

EVERY_STEP = "*"


class AgentSettings(Frozen):
    model_config = ConfigDict(extra="forbid")

    repeatable: tuple[Name, ...] = ()
    """Nodes and tools that may safely run twice, or `*` for all."""
    ignored_fields: tuple[Name, ...] = ()
    """Paths into an interrupt's payload that are no part of the request, and so may change."""
    answer_mappings: tuple[AnswerMapping, ...] = ()
    actions: dict[Name, ActionDisplay] = Field(default_factory=dict)
    """How each action is titled and shown."""
    runs_at_once: int | None = Field(default=None, ge=1, le=10_000)
    """The most of its threads that may run at one time. None leaves it to the installation."""

    @field_validator("runs_at_once", mode="before")
    @classmethod
    def _is_no_flag(cls, given: object) -> object:
        if isinstance(given, bool):
            raise ValueError("it must be a whole number")
        return given
