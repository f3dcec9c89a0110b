"""Whether trades can be placed, and whether they suit the client. A reviewer's edit is held to both. All pure."""

from collections.abc import Iterator, Mapping, Sequence

from ..bank.portfolios import FUNDS, Portfolio, Trade, after
from . import allocation
from .wording import pounds

LEEWAY_PERCENT = 5
PROFILE_MONTHS = 24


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
