"""The steps that a complaint's plan may take. Paused threads hold their names, so none may be reworded."""

from collections.abc import Sequence
from functools import partial

from ..planning.planner import Finding, Planner, Step
from . import letters, steps
from .grievances import ABOUT
from .state import Grievance, State

MERIT = {kind: f"Judge the merit of {about}" for kind, about in ABOUT.items()}
VULNERABILITY = "Check for vulnerability"
REDRESS = "Work out the redress"
LETTER = "Write the final letter"
FORMAT = "Check the letter’s format"


def _judging(kind: Grievance) -> Step[State]:
    return Step(
        name=MERIT[kind],
        expected="A finding from the incident log, and the policy that applies",
        run=partial(steps.judge, kind=kind),
        shortfall=partial(steps.lacks_policy, kind=kind),
    )


def _finding_policy(kind: Grievance) -> Step[State]:
    """Judging finds its own policy, so that four grievances fit in a plan. Older threads have this step too."""
    return Step(
        name=f"Find the policy on {ABOUT[kind]}",
        expected="The policy that applies",
        run=partial(steps.find_policy, kind=kind),
        shortfall=partial(steps.lacks_policy, kind=kind),
        is_retired=True,
    )


_STEPS: Sequence[Step[State]] = (
    *map(_judging, ABOUT),
    Step(
        name=VULNERABILITY,
        expected="Any signs of it, from the complaint and the record of support needs",
        run=steps.check_vulnerability,
        shortfall=steps.lacks_support_record,
        may_retry=True,
    ),
    Step(
        name=REDRESS,
        expected="An award for each upheld incident, within what the bank may pay",
        run=steps.work_out_redress,
        shortfall=steps.exceeds_limit,
        after=(*MERIT.values(), VULNERABILITY),
    ),
    Step(
        name=LETTER,
        expected="A letter with a finding on each grievance that was judged",
        run=letters.write,
        shortfall=letters.lacks_finding,
        after=(REDRESS,),
    ),
    Step(
        name=FORMAT,
        expected="The customer’s name and rights in the letter, and a flag on any grievance that it leaves out",
        run=letters.check_format,
        shortfall=letters.lacks_formality,
        after=(LETTER,),
    ),
    *map(_finding_policy, ABOUT),
)


def first_plan(grievances: Sequence[Grievance]) -> list[str]:
    return [*(MERIT[kind] for kind in grievances), VULNERABILITY, REDRESS, LETTER, FORMAT]


def _required(state: State, plan: Sequence[str]) -> list[str]:
    """A reviewer may leave out the check for vulnerability, and any grievance but the last."""
    if any(step in plan for step in MERIT.values()):
        return [REDRESS, LETTER, FORMAT]
    return [*(MERIT[kind] for kind in state["grievances"]), REDRESS, LETTER, FORMAT]


def _linked_mistakes(state: State) -> list[Finding]:
    caused = {incident["led_to"] for merit in state["merits"].values() for incident in merit["incidents"]}
    return [
        Finding(f"The records show that what went wrong also led to {about}.", MERIT[kind])
        for kind, about in ABOUT.items()
        if kind in caused
    ]


PLANNER = Planner(steps=_STEPS, required=_required, findings=_linked_mistakes)
