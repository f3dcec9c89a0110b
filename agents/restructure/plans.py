"""The steps that a restructuring's plan may take. Paused threads hold their names, so none may be reworded."""

from collections.abc import Sequence

from ..planning.planner import Finding, Planner, Step
from . import paper, steps
from .state import State

EXPOSURES = "Read the exposures"
GUARANTEE = "Value the guarantee"
RESULTS = "Read the results"
BREACH = "Test the covenant"
POLICY = "Find the policy"
OPTIONS = "Draw up the options"
STRESS = "Stress each option"
PAPER = "Write the paper"
FIRST_PLAN = (EXPOSURES, RESULTS, BREACH, POLICY, OPTIONS, STRESS, PAPER)

_STEPS: Sequence[Step[State]] = (
    Step(
        name=EXPOSURES,
        expected="What the company owes us, the loan’s terms and the security",
        run=steps.read_exposures,
        shortfall=steps.lacks_exposures,
        may_retry=True,
    ),
    Step(
        name=GUARANTEE,
        expected="The guarantee’s limit, and what the guarantor is worth",
        run=steps.value_guarantee,
        shortfall=steps.lacks_guarantee,
        after=(EXPOSURES,),
        may_retry=True,
    ),
    Step(
        name=RESULTS,
        expected="Its earnings, debt and interest",
        run=steps.read_results,
        shortfall=steps.lacks_results,
        may_retry=True,
    ),
    Step(
        name=BREACH,
        expected="Debt to earnings above what the covenant allows",
        run=steps.measure_breach,
        shortfall=steps.lacks_breach,
        after=(EXPOSURES, RESULTS),
    ),
    Step(
        name=POLICY,
        expected="The restructuring policy in force",
        run=steps.find_policy,
        shortfall=steps.lacks_policy,
    ),
    Step(
        name=OPTIONS,
        expected="Terms for three or four options",
        run=steps.draw_up_options,
        shortfall=steps.lacks_options,
        after=(BREACH, POLICY, GUARANTEE),
    ),
    Step(
        name=STRESS,
        expected="Each option in each scenario, and one to recommend",
        run=steps.stress_options,
        shortfall=steps.lacks_recommendation,
        after=(OPTIONS,),
    ),
    Step(
        name=PAPER,
        expected="A paper with the recommendation, every option and every scenario",
        run=paper.write,
        shortfall=paper.omissions,
        after=(STRESS,),
    ),
)


def _guarantee_found(state: State) -> list[Finding]:
    guarantor = state["position"]["loan"]["guarantor"] if state["position"] else ""
    if not guarantor:
        return []
    return [Finding(f"{guarantor} has guaranteed the loan, which could cut the loss on every option.", GUARANTEE)]


PLANNER = Planner(steps=_STEPS, required=lambda state, plan: FIRST_PLAN, findings=_guarantee_found)
