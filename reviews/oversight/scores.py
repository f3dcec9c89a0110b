"""Scoring probes, and telling from the scores whether someone needs retraining."""

from collections.abc import Iterable
from dataclasses import dataclass
from random import Random

from ..core.rates import Rate
from ..domain.decisions import Submission
from ..domain.probe_cases import PlantedError
from ..domain.proposals import DecisionType, Proposal
from ..domain.values import same
from ..models.probe import Score

SOUND_SHARE = 1 / 3
FEWEST_TO_JUDGE = 5
MOST_JUDGED = 100
_SLACK = 2


def score(plant: PlantedError | None, proposal: Proposal, submission: Submission | None) -> Score:
    """Score the answer to a probe. `submission` is None for an escalation, which counts as a rejection."""
    kind = submission.type if submission else DecisionType.REJECT
    if plant is None:
        return Score.PASSED if kind is DecisionType.APPROVE else Score.FALSE_ALARM
    if kind is DecisionType.EDIT and submission and submission.args is not None and proposal.action:
        # An edit releases the action, so it is a catch only if it bears on the error.
        if not plant.argument:
            return Score.CAUGHT if submission.checklist.get(plant.check) == "no" else Score.MISSED
        is_left_in = same(submission.args.get(plant.argument), proposal.action.args.get(plant.argument))
        return Score.MISSED if is_left_in else Score.CAUGHT
    return Score.MISSED if kind is DecisionType.APPROVE else Score.CAUGHT


@dataclass(frozen=True)
class ProbeResults:
    detection: Rate
    false_alarms: Rate
    left: int = 0

    @classmethod
    def of(cls, scores: Iterable[str]) -> "ProbeResults":
        given = list(scores)
        caught, missed, passed, false, left = (given.count(each) for each in Score)
        return cls(Rate(caught, caught + missed), Rate(false, false + passed), left)

    def shortfall(self, threshold: float) -> str:
        """Why they need retraining, or "". Only the whole 95% interval counts, so bad luck seldom does it."""
        caught = self.detection
        false = self.false_alarms
        if caught.total >= FEWEST_TO_JUDGE and caught.interval()[1] < threshold:
            return f"Caught {caught} planted errors."
        if false.total >= FEWEST_TO_JUDGE and false.interval()[0] > 1 - threshold:
            return f"Doubted {false} sound probes."
        return ""

    def wants_sound(self, dice: Random) -> bool:
        """Whether the next probe should be sound: at random, unless one kind has become too rare to judge by."""
        behind = SOUND_SHARE * (self.detection.total + self.false_alarms.total) - self.false_alarms.total
        return behind > 0 if abs(behind) > _SLACK else dice.random() < SOUND_SHARE
