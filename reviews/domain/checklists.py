"""A review's checklist, and whether it has been worked."""

from collections.abc import Mapping, Sequence

from .proposals import DecisionType, Frozen
from .words import listed, shorten


class Check(Frozen):
    id: str
    text: str
    allows_na: bool = False

    @property
    def answers(self) -> tuple[str, ...]:
        return ("yes", "no", "na") if self.allows_na else ("yes", "no")


def checklist_faults(checks: Sequence[Check], answers: Mapping[str, str], decision: str) -> dict[str, str]:
    """A message for each faulty answer, keyed by `checklist.ID`."""
    known = {check.id for check in checks}
    faults = {
        f"checklist.{key}": f"“{shorten(key, 40)}” is not on this review’s checklist."
        for key in answers
        if key not in known
    }
    for check in checks:
        if fault := _fault(check, answers.get(check.id), decision):
            faults[f"checklist.{check.id}"] = fault
    return faults


def _fault(check: Check, answer: str | None, decision: str) -> str:
    if answer is None:
        return "" if decision == DecisionType.REJECT else f"Answer the check “{check.text}”."
    if answer not in check.answers:
        return f"Answer “{check.text}” with {listed(check.answers)}."
    if answer == "no" and decision == DecisionType.APPROVE:
        return f"You answered no to “{check.text}”, so this cannot be approved as it stands."
    return ""
