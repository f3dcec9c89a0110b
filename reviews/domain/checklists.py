"""A review's checklist, and the faults in a reviewer's answers to it."""

from collections.abc import Container, Mapping, Sequence

from .proposals import DecisionType, Frozen
from .words import listed, shorten


class Check(Frozen):
    id: str
    text: str
    allows_na: bool = False

    @property
    def answers(self) -> tuple[str, ...]:
        return ("yes", "no", "na") if self.allows_na else ("yes", "no")


def unused_id(wanted: str, taken: Container[str]) -> str:
    """The id that is wanted, with a number after it if that is taken."""
    found = wanted
    number = 1
    while found in taken:
        number += 1
        found = f"{wanted}-{number}"
    return found


def with_checks(checks: Sequence[Check], more: Sequence[Check]) -> tuple[Check, ...]:
    """Merge two checklists. Ids are unique only within one, so a different check whose id is taken gets another."""
    merged = list(checks)
    for check in more:
        if all(check.text != each.text for each in merged):
            merged.append(check.model_copy(update={"id": unused_id(check.id, {each.id for each in merged})}))
    return tuple(merged)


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
