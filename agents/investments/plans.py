"""The steps that a rebalancing's plan may take. Paused threads hold their names, so none may be reworded."""

from collections.abc import Sequence

from ..planning.planner import Finding, Planner, Step
from . import allocation, checks, proposal, steps
from .state import State

HOLDINGS = "Read the holdings"
COMPARE = "Compare with the house allocation"
WORK_AROUND = "Work around what cannot be traded"
TRADES = "Work out the trades"
ALLOWANCE = "Keep gains within the allowance"
TAX = "Work out the tax"
SUITABILITY = "Check suitability"
PROPOSAL = "Write the proposal"
FIRST_PLAN = (HOLDINGS, COMPARE, TRADES, TAX, SUITABILITY, PROPOSAL)

_STEPS: Sequence[Step[State]] = (
    Step(
        name=HOLDINGS,
        expected="Each holding’s value and cost, the cash, and the client’s risk profile",
        run=steps.read_holdings,
        shortfall=steps.lacks_holdings,
        may_retry=True,
    ),
    Step(
        name=COMPARE,
        expected="A target for shares, bonds, property and cash",
        run=steps.compare,
        shortfall=steps.lacks_targets,
        after=(HOLDINGS,),
    ),
    Step(
        name=WORK_AROUND,
        expected="Targets that can be reached without trading a restricted holding",
        run=steps.work_around,
        shortfall=steps.unreachable_targets,
        after=(COMPARE,),
    ),
    Step(
        name=TRADES,
        expected="Trades that the holdings and the cash allow",
        run=steps.work_out_trades,
        shortfall=steps.impossible_trades,
        after=(COMPARE, WORK_AROUND),
    ),
    Step(
        name=ALLOWANCE,
        expected="Smaller trades, whose gains stay within this year’s allowance",
        run=steps.keep_within_allowance,
        shortfall=steps.nothing_left_to_trade,
        after=(TRADES,),
    ),
    Step(
        name=TAX,
        expected=f"The gain, and tax of at most {checks.MOST_TAX_PERCENT}% of the portfolio",
        run=steps.work_out_tax,
        shortfall=steps.too_much_tax,
        after=(TRADES, ALLOWANCE),
    ),
    Step(
        name=SUITABILITY,
        expected="A recent risk profile, and no trade that goes against it",
        run=steps.check_suitability,
        shortfall=steps.concerns,
        after=(TRADES, ALLOWANCE),
    ),
    Step(
        name=PROPOSAL,
        expected="A proposal whose figures are those of the trades",
        run=proposal.write,
        shortfall=steps.wrong_figures,
        after=(TAX, SUITABILITY),
    ),
)


def _untradeable(state: State) -> list[Finding]:
    holdings = allocation.restricted(state["portfolio"]) if state["portfolio"] else []
    return [Finding(f"{each['fund']} cannot be traded. {each['restriction']}.", WORK_AROUND) for each in holdings]


def _required(state: State, plan: Sequence[str]) -> Sequence[str]:
    return (*FIRST_PLAN, WORK_AROUND) if _untradeable(state) else FIRST_PLAN


PLANNER = Planner(steps=_STEPS, required=_required, findings=_untradeable)
