"""The sandbox's tax on gains: a fifth of whatever a year's gains exceed the allowance by. All pure."""

from collections.abc import Sequence
from decimal import Decimal

from ..bank.portfolios import Portfolio, Trade, after
from .state import Tax

ALLOWANCE = 3_000
RATE = Decimal("0.20")


def _on(gains: int) -> Decimal:
    return max(gains - ALLOWANCE, 0) * RATE


def effect(portfolio: Portfolio, trades: Sequence[Trade]) -> Tax:
    before = portfolio["gains_this_year"]
    gains = after(portfolio, trades)["gains_this_year"]
    return Tax(gain=gains - before, due=f"{_on(gains) - _on(before):.2f}")


def within_allowance(portfolio: Portfolio, trades: Sequence[Trade]) -> list[Trade]:
    """The trades, all cut to the largest whole percentage that brings no more tax."""
    for percent in range(100, 0, -1):
        cut = [trade | {"amount_gbp": trade["amount_gbp"] * percent // 100} for trade in trades]
        if Decimal(effect(portfolio, cut)["due"]) <= 0:
            return [trade for trade in cut if trade["amount_gbp"]]
    return []
