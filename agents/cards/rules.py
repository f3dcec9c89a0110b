"""The decision on a card, as a pure function of the records. No model has any part in it."""

from decimal import Decimal

from ..bank.files import Budget, Bureau
from ..lending import monthly_after_tax
from .state import Outcome, Verdict

_LOWEST_SCORE = 560
_SMALLEST_LIMIT = 300


def money_left(budget: Budget) -> Decimal:
    return monthly_after_tax(budget["yearly_income"]) - budget["monthly_outgoings"] - budget["monthly_debts"]


def _confidence(bureau: Bureau) -> float:
    """The decision's confidence: a rule of thumb, lowered by a short history or a score near the line."""
    is_thin = bureau["months_of_history"] < 12
    is_near = abs(bureau["score"] - _LOWEST_SCORE) < 25
    return round(0.95 - (0.3 if is_thin else 0) - (0.25 if is_near else 0), 2)


def judge(wanted: Decimal, bureau: Bureau, budget: Budget, *, held: int) -> Verdict:
    """Decide an application for a card. `held` is the limits that the customer already has."""
    affordable = max((money_left(budget) * 10 - held) // 100 * 100, Decimal(0))

    def verdict(outcome: Outcome, limit: Decimal | int, cause: str) -> Verdict:
        return Verdict(
            outcome=outcome,
            limit=f"{limit:.2f}",
            affordable=str(affordable),
            cause=cause,
            confidence=_confidence(bureau),
        )

    if bureau["marker"]:
        return verdict("Decline", 0, f"Your credit file shows {bureau['marker']}.")
    if bureau["defaults"] >= 2:
        return verdict("Decline", 0, "Your credit file shows an adverse credit history on more than one account.")
    if bureau["score"] < _LOWEST_SCORE:
        return verdict("Decline", 0, "Your credit score is lower than we need for this card.")
    if wanted < _SMALLEST_LIMIT:
        return verdict("Decline", 0, f"The smallest limit that we offer is £{_SMALLEST_LIMIT}.")
    if held and affordable < _SMALLEST_LIMIT:
        return verdict("Decline", 0, "Your cards with us already give you as much credit as you could safely repay.")
    if affordable < _SMALLEST_LIMIT:
        return verdict("Decline", 0, "Your disposable income is too little to repay a card safely.")
    if affordable < wanted:
        return verdict("Lower limit", affordable, "Your disposable income would not safely cover a higher limit.")
    return verdict("Approve", wanted, "Your credit file is sound, and your income covers the repayments.")
