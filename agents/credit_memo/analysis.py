"""The nodes that read the company's file and rate it."""

from decimal import Decimal

from .. import lending
from ..amounts import only_sum
from ..bank import files, screening
from ..bank.service import Unavailable, or_none, twice
from ..library.citing import sources_for
from ..turns import begin, clarify
from .state import Assessment, State

CEILING = 2_000_000
POLICY = (
    "company debt earnings drawn",
    "earnings cover interest",
    "current assets liabilities",
    "total exposure company",
    "rated probability default",
    "credit committee rating",
)
"""The memo cites these by their place here."""
_BANDS = {"A": Decimal("0.5"), "B": Decimal("1.5"), "C": Decimal(4), "D": Decimal(10)}
_PD_PER_BREACH = Decimal("1.8")


def understand(state: State) -> State:
    amount = only_sum(state["message"])
    fresh = begin(state, "credit_memo") | State(amount=str(amount or ""), earlier_financials=None, feedback=[])
    fresh |= State(reviews=0, unfiled_edit="", contradictions=[])
    question = "" if amount or fresh["reply"] else "How much do they ask for? Give one sum in pounds."
    return fresh | clarify(state, question) | State(reply=fresh["reply"] or question)


def read_exposures(state: State) -> State:
    customer_id = state["customer_id"]
    try:
        accounts = twice(lambda: files.FINANCIALS.read(customer_id))
    except Unavailable:
        return State(financials=None, exposures=None, sanctions=None)
    if accounts is None:
        return State(reply=f"{state['name']} has no company accounts on file, so there is no memo to write.")
    return State(
        financials=accounts,
        exposures=files.EXPOSURES.try_reading(customer_id),
        sanctions=or_none(lambda: screening.sanctions(customer_id, state["name"], accounts["company"])),
    )


def read_policy(state: State) -> State:
    return State(policy=sources_for(*POLICY))


def work_out_ratios(state: State) -> State:
    accounts = state.get("financials")
    ratios = lending.ratios(accounts, Decimal(state["amount"])) if accounts else []
    return State(ratios=ratios, pd=None, lgd=None, ead=None, security=None)


def _limits(state: State) -> Decimal:
    held = state["exposures"]
    assert held is not None
    return held["overdraft_limit"] + held["loans"] + Decimal(state["amount"])


def estimate_default(state: State) -> State:
    """The probability of default, in per cent: the scorecard's, raised for each ratio that is not met."""
    if not (card := files.SCORECARD.try_reading(state["customer_id"])):
        return State(pd=None)
    raised = card["default_basis_points"] * _PD_PER_BREACH ** sum(not each["is_met"] for each in state["ratios"])
    return State(pd=f"{min(raised / 100, Decimal(100)):.2f}")


def estimate_loss(state: State) -> State:
    """The loss given default, in per cent."""
    if not (security := files.SECURITY.try_reading(state["customer_id"])):
        return State(lgd=None)
    return State(security=security, lgd=f"{max(100 - 70 * security['value'] / _limits(state), Decimal(10)):.0f}")


def estimate_exposure(state: State) -> State:
    """The exposure at default: what is drawn, and the part of the rest that would be by then."""
    drawings = files.DRAWINGS.try_reading(state["customer_id"])
    held = state["exposures"]
    if not (drawings and held):
        return State(ead=None)
    undrawn = held["overdraft_limit"] - held["overdraft_drawn"]
    return State(ead=f"{_limits(state) - Decimal(undrawn * (100 - drawings['percent_drawn_by_default'])) / 100:.0f}")


def missing(state: State) -> list[str]:
    needed = {
        "financial statements": state["financials"],
        "exposures": state["exposures"],
        "sanctions check": state["sanctions"],
        "credit policy": state["policy"] if len(state["policy"]) == len(POLICY) else None,
    }
    return [name for name, found in needed.items() if found is None]


def missing_estimates(state: State) -> list[str]:
    needed = {
        "probability of default": state["pd"],
        "loss given default": state["lgd"],
        "exposure at default": state["ead"],
    }
    return [name for name, found in needed.items() if found is None]


def rate(state: State) -> State:
    if missing_estimates(state):
        return State()
    pd, lgd, ead = (Decimal(each or 0) for each in (state["pd"], state["lgd"], state["ead"]))
    rating = next((name for name, below in _BANDS.items() if pd < below), "E")
    is_over = _limits(state) > CEILING
    breaches = [each["name"].lower() for each in state["ratios"] if not each["is_met"]]
    if is_over:
        breaches.append("total exposure")
    lend = "Lend on conditions" if breaches else "Lend"
    assessment = Assessment(
        rating=rating,
        expected_loss=f"{pd * lgd * ead / 10_000:.0f}",
        exposure=str(_limits(state)),
        breaches=breaches,
        recommendation="Do not lend" if rating == "E" or is_over or state["sanctions"] else lend,
    )
    return State(assessment=assessment, drafts=0, objections=[])
