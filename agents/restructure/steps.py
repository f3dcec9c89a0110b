"""What the steps before the paper do, and how each can fall short. None has a side effect."""

from decimal import Decimal

from ..bank import files
from ..bank.files import Financials
from ..library.citing import source_of
from ..library.passages import in_force
from . import sums
from .state import Position, State

CITED = tuple(f"Restructuring policy, section {number}" for number in ("1.1", "1.2", "2.1", "2.2"))
"""In the order in which the paper numbers them."""


def records(state: State) -> tuple[Position, Financials]:
    """The records that the first steps have read. Every plan puts those steps first."""
    assert state["position"] is not None
    assert state["accounts"] is not None
    return state["position"], state["accounts"]


def read_exposures(state: State) -> State:
    exposures = files.EXPOSURES.try_reading(state["customer_id"])
    loan = files.LOAN.try_reading(state["customer_id"])
    security = files.SECURITY.try_reading(state["customer_id"])
    if exposures and loan and security:
        return State(position=Position(exposures=exposures, loan=loan, security=security))
    return State(position=None)


def lacks_exposures(state: State) -> str:
    return "" if state["position"] else "The exposures, the loan’s terms or the security could not be read."


def value_guarantee(state: State) -> State:
    return State(guarantee=files.GUARANTEE.try_reading(state["customer_id"]))


def lacks_guarantee(state: State) -> str:
    return "" if state["guarantee"] else "The register of guarantees could not be read."


def read_results(state: State) -> State:
    return State(accounts=files.FINANCIALS.try_reading(state["customer_id"]))


def lacks_results(state: State) -> str:
    return "" if state["accounts"] else "The company’s results could not be read."


def measure_breach(state: State) -> State:
    _, accounts = records(state)
    if accounts["earnings"] <= 0:
        return State(debt_to_earnings="")
    return State(debt_to_earnings=str(sums.times_earnings(accounts["debt"], accounts["earnings"])))


def lacks_breach(state: State) -> str:
    position, _ = records(state)
    ratio = state["debt_to_earnings"]
    covenant = position["loan"]["most_debt_to_earnings"]
    if not ratio:
        return "The company has no earnings, so no option can be measured against them."
    if Decimal(ratio) <= Decimal(covenant):
        return f"There is no breach: debt is {ratio} times earnings, and the covenant allows {covenant}."
    return ""


def find_policy(state: State) -> State:
    return State(sources=[source_of(in_force()[citation]) for citation in CITED if citation in in_force()])


def lacks_policy(state: State) -> str:
    found = {source["citation"] for source in state["sources"]}
    return " ".join(f"The library lacks {citation}." for citation in CITED if citation not in found)


def draw_up_options(state: State) -> State:
    position, _ = records(state)
    ratio = Decimal(state["debt_to_earnings"])
    return State(terms=[sums.terms_of(option, position, ratio) for option in state["options"]])


def lacks_options(state: State) -> str:
    count = len(state["terms"])
    return "" if count >= sums.FEWEST_OPTIONS else f"There are only {count}."


def stress_options(state: State) -> State:
    position, accounts = records(state)
    results = [
        sums.stress(terms, scenario, position, accounts, state["guarantee"])
        for terms in state["terms"]
        for scenario in state["scenarios"]
    ]
    return State(stressed=results, recommended=sums.best(results))


def lacks_recommendation(state: State) -> str:
    return "" if state["recommended"] else "No option holds in the base scenario, and the plan leaves out an exit."
