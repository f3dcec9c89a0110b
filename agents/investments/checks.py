"""Whether trades can be placed, suit the client and cost little tax. A reviewer's edit is held to each. All pure."""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

from ..bank.portfolios import FUNDS, Portfolio, Trade, after
from . import allocation, tax
from .wording import pounds

LEEWAY_PERCENT = 5
PROFILE_MONTHS = 24
MOST_TAX_PERCENT = 2
"""Of the portfolio. A rebalancing that costs more needs a person's advice."""


def impossible(portfolio: Portfolio, trades: Sequence[Trade]) -> list[str]:
    """Why the trades cannot be placed."""
    if faults := list(dict.fromkeys(_faults_of_each(portfolio, trades))):
        return faults
    cash = after(portfolio, trades)["cash"]
    return [f"The purchases need {pounds(-cash)} more than the sales and the cash provide."] if cash < 0 else []


def _faults_of_each(portfolio: Portfolio, trades: Sequence[Trade]) -> Iterator[str]:
    holdings = {holding["fund"]: holding for holding in portfolio["holdings"]}
    funds = [trade["fund"] for trade in trades]
    for trade in trades:
        fund = trade["fund"]
        holding = holdings.get(fund)
        value = holding["value"] if holding else 0
        if holding and holding["restriction"]:
            yield f"{fund} cannot be traded. {holding['restriction']}."
        elif funds.count(fund) > 1:
            yield f"{fund} is in more than one trade."
        elif trade["side"] == "Sell" and trade["amount_gbp"] > value:
            yield f"The client holds {pounds(value)} of {fund}, so {pounds(trade['amount_gbp'])} cannot be sold."


def unsuitable(portfolio: Portfolio, trades: Sequence[Trade], targets: Mapping[str, int]) -> list[str]:
    """Why trades that can be placed do not suit the client."""
    name = portfolio["risk_profile"]
    most_risk = allocation.PROFILES[name].most_risk
    concerns = []
    if portfolio["months_since_profile"] > PROFILE_MONTHS:
        concerns.append(f"The client’s risk profile is more than {PROFILE_MONTHS} months old.")
    for trade in trades:
        risk = FUNDS[trade["fund"]].risk
        if trade["side"] == "Buy" and risk > most_risk:
            concerns.append(f"{trade['fund']} has a risk of {risk}, and the {name} profile allows {most_risk}.")
    before = allocation.held(portfolio)
    leeway = allocation.total(portfolio) * LEEWAY_PERCENT // 100
    for asset, value in allocation.held(after(portfolio, trades)).items():
        if abs(value - targets[asset]) > max(leeway, abs(before[asset] - targets[asset])):
            concerns.append(f"{asset} would move away from its target of {pounds(targets[asset])}, to {pounds(value)}.")
    return concerns


def too_much_tax(portfolio: Portfolio, trades: Sequence[Trade]) -> list[str]:
    """Why trades that can be placed cost too much."""
    due = Decimal(tax.effect(portfolio, trades)["due"])
    if due * 100 > MOST_TAX_PERCENT * allocation.total(portfolio):
        return [f"The trades would bring {pounds(due)} of tax, which is over {MOST_TAX_PERCENT}% of the portfolio."]
    return []
