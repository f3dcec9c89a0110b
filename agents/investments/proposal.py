"""The client's proposal: words that a reviewer may edit, and then figures that must be those of the trades.

It is Markdown that also reads well as plain text, which is how the client gets it.
"""

import re
from collections.abc import Sequence
from decimal import Decimal

from ..bank.portfolios import Portfolio, Trade, after
from . import allocation, tax
from .state import State, portfolio_in
from .wording import pounds

_HEADING = "The trades:"
_AMOUNT = re.compile(r"£\d+(?:,\d{3})*(?:\.\d+)?")


def write(state: State) -> State:
    portfolio = portfolio_in(state)
    words = [
        f"Your holdings have drifted from our allocation for your risk profile, which is {portfolio['risk_profile']}. "
        "We propose the trades below, and have checked that they suit that profile.",
        *(
            f"We cannot trade {holding['fund']}, so it stays as it is. {holding['restriction']}."
            for holding in allocation.restricted(portfolio)
        ),
        "Investments can fall as well as rise, and you may get back less than you put in.",
    ]
    return State(proposal=with_figures("\n\n".join(words), portfolio, state["trades"]))


def _words_of(proposal: str) -> str:
    return proposal.partition(_HEADING)[0].strip()


def with_figures(proposal: str, portfolio: Portfolio, trades: Sequence[Trade]) -> str:
    """The proposal's own words, followed by the figures of these trades in place of any that it had."""
    return f"{_words_of(proposal)}\n\n{_figures(portfolio, trades)}".strip()


def disagreements(proposal: str, portfolio: Portfolio, trades: Sequence[Trade]) -> list[str]:
    """Where the proposal says something other than these trades would do. It compares amounts, and not meaning."""
    figures = _figures(portfolio, trades)
    faults = []
    if proposal.split() != with_figures(proposal, portfolio, trades).split():
        faults.append("The proposal’s figures were not those of the trades, so they have been worked out again.")
    known = _AMOUNT.findall(figures)
    for amount in dict.fromkeys(_AMOUNT.findall(_words_of(proposal))):
        if amount.removesuffix(".00") not in known:
            faults.append(f"The proposal’s words give {amount}, which is not among its figures.")
    return faults


def _figures(portfolio: Portfolio, trades: Sequence[Trade]) -> str:
    parts = [
        _HEADING,
        "\n".join(f"- {trade['side']} {pounds(trade['amount_gbp'])} of {trade['fund']}" for trade in trades),
        "What you would then hold:",
        _before_and_after(portfolio, trades),
        _tax(portfolio, trades),
    ]
    return "\n\n".join(parts)


def _before_and_after(portfolio: Portfolio, trades: Sequence[Trade]) -> str:
    house = allocation.PROFILES[portfolio["risk_profile"]].percent
    now = allocation.held(portfolio)
    then = allocation.held(after(portfolio, trades))

    def share(value: int) -> str:
        return f"{Decimal(value) * 100 / max(allocation.total(portfolio), 1):.1f}%"

    return "\n".join(
        f"- {asset}: {share(then[asset])}, from {share(now[asset])} now. Our allocation is {house[asset]}%."
        for asset in house
    )


def _tax(portfolio: Portfolio, trades: Sequence[Trade]) -> str:
    effect = tax.effect(portfolio, trades)
    due = Decimal(effect["due"])
    made = f"The trades make a {'loss' if effect['gain'] < 0 else 'gain'} of {pounds(abs(effect['gain']))}."
    left = f"You have {pounds(max(tax.ALLOWANCE - portfolio['gains_this_year'], 0))} of this year’s allowance left"
    if not due:
        return f"{made} {left}, and would owe no more tax."
    return f"{made} {left}, and would owe {pounds(abs(due))} {'more' if due > 0 else 'less'} tax."
