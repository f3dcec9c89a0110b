"""What the steps before the proposal do, and how each can fall short. None has a side effect."""

from contextlib import suppress

from ..bank import portfolios
from . import allocation, checks, proposal, tax
from .state import State, portfolio_in

_TRIES = 2


def read_holdings(state: State) -> State:
    for _ in range(_TRIES):
        with suppress(TimeoutError):
            return State(portfolio=portfolios.read(state["customer_id"]))
    return State(portfolio=None)


def lacks_holdings(state: State) -> str:
    return "" if state["portfolio"] else "The portfolio could not be read."


def compare(state: State) -> State:
    portfolio = portfolio_in(state)
    is_known = portfolio["risk_profile"] in allocation.PROFILES
    return State(targets=allocation.targets(portfolio, {}) if is_known else {})


def lacks_targets(state: State) -> str:
    return "" if state["targets"] else "The house has no allocation for the client’s risk profile."


def work_around(state: State) -> State:
    return State(targets=allocation.reachable_targets(portfolio_in(state)))


def unreachable_targets(state: State) -> str:
    stuck = allocation.out_of_reach(portfolio_in(state), state["targets"])
    return " ".join(f"The target for {asset} cannot be reached." for asset in stuck)


def work_out_trades(state: State) -> State:
    return State(trades=allocation.rebalancing(portfolio_in(state), state["targets"]))


def impossible_trades(state: State) -> str:
    return " ".join(checks.impossible(portfolio_in(state), state["trades"]))


def keep_within_allowance(state: State) -> State:
    return State(trades=tax.within_allowance(portfolio_in(state), state["trades"]))


def nothing_left_to_trade(state: State) -> str:
    if not state["trades"] and allocation.rebalancing(portfolio_in(state), state["targets"]):
        return "Too little of this year’s allowance is left for any rebalancing."
    return impossible_trades(state)


def work_out_tax(state: State) -> State:
    return State(tax=tax.effect(portfolio_in(state), state["trades"]))


def too_much_tax(state: State) -> str:
    return " ".join(checks.too_much_tax(portfolio_in(state), state["trades"]))


def check_suitability(state: State) -> State:
    return State(concerns=checks.unsuitable(portfolio_in(state), state["trades"], state["targets"]))


def concerns(state: State) -> str:
    return " ".join(state["concerns"])


def wrong_figures(state: State) -> str:
    return " ".join(proposal.disagreements(state["proposal"], portfolio_in(state), state["trades"]))
