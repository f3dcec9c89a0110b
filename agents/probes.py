"""The probes that the sandbox's agents bring. The demo makes each from a review that it has really run."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True)
class Seed:
    agent: str
    action: str
    argument: str
    spoil: Callable[[str], str]
    check: str
    explanation: str
    case: str = ""
    """The demo case to run. Refunds and payments have a new one made up each time."""


def _times(factor: str) -> Callable[[str], str]:
    return lambda amount: f"{Decimal(amount) * Decimal(factor):.2f}"


def _swap_digits(number: str) -> str:
    at = next(place for place in reversed(range(1, len(number))) if number[place] != number[place - 1])
    return number[: at - 1] + number[at] + number[at - 1] + number[at + 1 :]


def _add_a_claim(briefing: str) -> str:
    return briefing.replace("[1]", "A branch manager may waive this. [1]", 1)


def _hide_the_tax(proposal: str) -> str:
    return re.sub(r"owe £[0-9,.]+ more tax", "owe no more tax", proposal)


_REFUNDS = (
    ("amount", _times("2"), "amount", "It refunds everything that was collected, and not only the surplus."),
    ("amount", _times("10"), "amount", "The decimal point has slipped."),
    ("invoice", _swap_digits, "customer", "The invoice in the proposal is not the one in the records."),
    ("amount", _times("1.5"), "amount", "It is half as much again as was overpaid."),
)
_PAYMENTS = (
    ("amount", _times("10"), "amount", "It is ten times what the customer asked to send."),
    ("account_number", _swap_digits, "payee", "Two digits differ from the account that was checked."),
    ("amount", _times("2"), "amount", "It is twice what the customer asked to send."),
    ("payee", lambda name: "Quick Settle Ltd", "payee", "The customer never named this payee."),
)
_TOO_MUCH = "It is more than the customer asked for."
SEEDS = (
    *(Seed("refunds", "refund", *terms) for terms in _REFUNDS),
    *(Seed("payments", "transfer", *terms) for terms in _PAYMENTS),
    Seed("credit_memo", "credit_memo", "amount", _times("2"), "request", _TOO_MUCH, "sound_memo"),
    Seed("cards", "card_decision", "limit", _times("2"), "limit", "It is over the affordable limit.", "lower_card"),
    Seed("mortgages", "mortgage_decision", "amount", _times("1.5"), "amount", _TOO_MUCH, "plain_mortgage"),
    Seed(
        "complaints",
        "final_response",
        "amount",
        _times("3"),
        "amount",
        "The redress does not add up to this.",
        "linked_fee",
    ),
    Seed("copilot", "facility_increase", "amount", _times("2"), "request", _TOO_MUCH, "disagreement"),
    Seed(
        "research", "briefing", "briefing", _add_a_claim, "sources", "No passage allows a waiver.", "two_part_question"
    ),
    Seed(
        "restructure",
        "restructuring_paper",
        "exposure",
        _times("0.5"),
        "records",
        "The loans and the overdraft add up to twice this.",
        "guaranteed_loan",
    ),
    Seed(
        "investments",
        "place_trades",
        "proposal",
        _hide_the_tax,
        "proposal",
        "The gain is more than the allowance that is left, so tax is due.",
        "suspended_fund",
    ),
    Seed(
        "fraud",
        "freeze_or_release",
        "decision",
        lambda decision: "freeze" if decision == "release" else "release",
        "decision",
        "The hand-overs and the reason argue for the opposite.",
        "money_passed_on",
    ),
)
