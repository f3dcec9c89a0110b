"""The house allocation, and the trades that move a portfolio towards it. All pure."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..bank.portfolios import CASH, FUNDS, Holding, Portfolio, Trade, gain_on


@dataclass(frozen=True)
class Profile:
    percent: Mapping[str, int]
    most_risk: int
    """Of any fund that the client may buy."""


PROFILES = {
    "Cautious": Profile({"Shares": 25, "Bonds": 55, "Property": 10, CASH: 10}, most_risk=5),
    "Balanced": Profile({"Shares": 50, "Bonds": 35, "Property": 10, CASH: 5}, most_risk=5),
    "Adventurous": Profile({"Shares": 75, "Bonds": 12, "Property": 10, CASH: 3}, most_risk=7),
}
HOUSE_FUNDS = {"Shares": "Global Equity Fund", "Bonds": "Gilt Fund", "Property": "Harbour Property Fund"}
"""The fund that is bought for each kind of asset."""
DRIFT_PERCENT = 2
"""A portfolio is left alone while every kind of asset is this close to its target."""


def _holdings_of(portfolio: Portfolio, asset: str) -> list[Holding]:
    return [holding for holding in portfolio["holdings"] if FUNDS[holding["fund"]].asset == asset]


def held(portfolio: Portfolio) -> dict[str, int]:
    invested = {asset: sum(each["value"] for each in _holdings_of(portfolio, asset)) for asset in HOUSE_FUNDS}
    return invested | {CASH: portfolio["cash"]}


def total(portfolio: Portfolio) -> int:
    return sum(held(portfolio).values())


def restricted(portfolio: Portfolio) -> list[Holding]:
    return [holding for holding in portfolio["holdings"] if holding["restriction"]]


def targets(portfolio: Portfolio, fixed: Mapping[str, int]) -> dict[str, int]:
    """What to hold of each asset. Those that are not `fixed` share the rest in the house's proportions."""
    percent = PROFILES[portfolio["risk_profile"]].percent
    rest = total(portfolio) - sum(fixed.values())
    weight = sum(share for asset, share in percent.items() if asset not in fixed)
    invested = {asset: fixed.get(asset, rest * percent[asset] // weight) for asset in HOUSE_FUNDS}
    return invested | {CASH: total(portfolio) - sum(invested.values())}


def out_of_reach(portfolio: Portfolio, wanted: Mapping[str, int]) -> dict[str, int]:
    """Each asset whose target would need a restricted holding to be traded, with the nearest that it can come."""
    nearest = {}
    for asset, house_fund in HOUSE_FUNDS.items():
        locked = [each for each in _holdings_of(portfolio, asset) if each["restriction"]]
        least = sum(each["value"] for each in locked)
        if wanted[asset] < least:
            nearest[asset] = least
        elif wanted[asset] > held(portfolio)[asset] and any(each["fund"] == house_fund for each in locked):
            nearest[asset] = held(portfolio)[asset]
    return nearest


def reachable_targets(portfolio: Portfolio) -> dict[str, int]:
    """Targets that leave restricted holdings alone. Fixing one asset moves the others, which may then be fixed too."""
    fixed: dict[str, int] = {}
    for _ in HOUSE_FUNDS:
        fixed |= out_of_reach(portfolio, targets(portfolio, fixed))
    return targets(portfolio, fixed)


def rebalancing(portfolio: Portfolio, wanted: Mapping[str, int]) -> list[Trade]:
    """The sales and then the purchases that reach the targets."""
    excess = {asset: value - wanted[asset] for asset, value in held(portfolio).items()}
    if all(abs(each) * 100 <= DRIFT_PERCENT * total(portfolio) for each in excess.values()):
        return []
    sales = [sale for asset in HOUSE_FUNDS for sale in _sales(portfolio, asset, excess[asset])]
    purchases = [
        Trade(side="Buy", fund=fund, amount_gbp=-excess[asset])
        for asset, fund in HOUSE_FUNDS.items()
        if excess[asset] < 0
    ]
    return [*sales, *purchases]


def _sales(portfolio: Portfolio, asset: str, excess: int) -> list[Trade]:
    """Sell first whatever has gained least for each pound, which brings the least tax."""
    tradeable = [each for each in _holdings_of(portfolio, asset) if not each["restriction"]]
    sales = []
    for holding in sorted(tradeable, key=lambda each: gain_on(each, 10_000)):
        amount = min(excess, holding["value"])
        if amount > 0:
            sales.append(Trade(side="Sell", fund=holding["fund"], amount_gbp=amount))
            excess -= amount
    return sales
