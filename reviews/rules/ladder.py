"""The deadline ladder: the escalation steps taken as a review's deadline nears and passes. No step approves."""

from enum import StrEnum
from itertools import pairwise
from typing import Annotated, Self

from pydantic import ConfigDict, Field, StrictInt, model_validator

from ..domain.proposals import Frozen
from ..domain.words import minutes_as_words

MAX_MINUTES = 60 * 24 * 90
Offset = Annotated[StrictInt, Field(ge=0, le=MAX_MINUTES)]


class EscalationStep(StrEnum):
    REMIND = "remind"
    BACKUP = "backup"
    ESCALATE = "escalate"
    DECLINE = "decline"


class Ladder(Frozen):
    """When each step is taken, in working minutes from the deadline. None leaves a step out."""

    model_config = ConfigDict(extra="forbid")

    remind_before: Offset | None = 30
    backup_after: Offset | None = 0
    escalate_after: Offset | None = 60
    decline_after: Offset | None = None

    @model_validator(mode="after")
    def _steps_are_in_order(self) -> Self:
        if any(early > late for early, late in pairwise(self.times(0).values())):
            raise ValueError("the steps must come in order: backup team, manager, decline")
        return self

    def times(self, deadline: int) -> dict[EscalationStep, int]:
        """Each step's working minutes from the review's opening. A reminder comes half-way at the earliest."""
        before = None if self.remind_before is None else -min(self.remind_before, deadline // 2)
        offsets = (before, self.backup_after, self.escalate_after, self.decline_after)
        return {
            step: deadline + offset for step, offset in zip(EscalationStep, offsets, strict=True) if offset is not None
        }

    def after(self, step: EscalationStep | None, deadline: int) -> tuple[EscalationStep, int] | None:
        """The step after this one (the first, given None), and the working minutes until it."""
        times = self.times(deadline)
        steps = list(times)
        later = steps[steps.index(step) + 1 :] if step else steps
        if not later:
            return None
        return later[0], times[later[0]] - (times[step] if step else 0)

    @property
    def sentences(self) -> list[str]:
        acts = ("Remind", "Move to the backup team, if there is one,", "Escalate to a manager", "Decline")
        sides = ("before", "after", "after", "after")
        return [
            f"{act} {f'{minutes_as_words(offset)} {side}' if offset else 'at'} the deadline"
            for act, side, (_, offset) in zip(acts, sides, self, strict=True)
            if offset is not None
        ]
