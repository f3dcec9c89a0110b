"""The options' terms, their stress and the choice among them. The restructuring policy gives the same in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

from ..bank.files import Financials, Guarantee
from .state import Position, Stressed, Terms

EXTEND = "Extend"
RESET = "Reset the covenant"
REFINANCE = "Refinance with security"
EXIT = "Exit"
OPTIONS = (EXTEND, RESET, REFINANCE, EXIT)
FEWEST_OPTIONS = 3

_HEADROOM = Decimal("1.25")
_RECOVERED_FROM_PLEDGES = Decimal("0.7")
_RECOVERED_FROM_GUARANTEE = Decimal("0.5")
_PLACES = Decimal("0.01")


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """Each figure is in percentage points."""

    earnings_fall: int = 0
    assets_fall: int = 0
    rates_rise: int = 0


BASE = "Base"
USUAL_SCENARIOS = {BASE: Scenario(), "Downside": Scenario(earnings_fall=20, assets_fall=10)}
FURTHER_SCENARIOS = {
    "Severe downside": Scenario(earnings_fall=35, assets_fall=30),
    "Higher rates": Scenario(rates_rise=3),
}
SCENARIOS = USUAL_SCENARIOS | FURTHER_SCENARIOS


def exposure(position: Position) -> int:
    return position["exposures"]["loans"] + position["exposures"]["overdraft_drawn"]


def times_earnings(debt: Decimal | int, earnings: Decimal | int) -> Decimal:
    """Debt to earnings. It is rounded up, so that a narrow breach is never shown as the covenant itself."""
    return (Decimal(debt) / earnings).quantize(_PLACES, ROUND_CEILING)


def guaranteed(guarantee: Guarantee | None) -> Decimal:
    """What we would recover from a guarantee. It is worth no more than the guarantor."""
    if guarantee is None:
        return Decimal(0)
    return min(guarantee["limit"], guarantee["guarantors_net_assets"]) * _RECOVERED_FROM_GUARANTEE


def terms_of(option: str, position: Position, debt_to_earnings: Decimal) -> Terms:
    loan = position["loan"]
    years = loan["years_left"]
    rate = Decimal(loan["rate_basis_points"]) / 100
    covenant = Decimal(loan["most_debt_to_earnings"])
    pledged = position["security"]["value"]
    eased = (debt_to_earnings * _HEADROOM).quantize(_PLACES, ROUND_CEILING)
    if option == EXTEND:
        years += 3
        rate += 1
    elif option == RESET:
        rate += Decimal("0.5")
        covenant = eased
    elif option == REFINANCE:
        years = 7
        rate -= Decimal("0.5")
        covenant = eased
        pledged += loan["unpledged_assets"]
    else:
        years = 0
    return Terms(option=option, years=years, rate_percent=f"{rate:.2f}", covenant=str(covenant), pledged=pledged)


def stress(terms: Terms, name: str, position: Position, accounts: Financials, guarantee: Guarantee | None) -> Stressed:
    """How an option stands after a year of the named scenario."""
    scenario = SCENARIOS[name]
    pledged = terms["pledged"] * (1 - _share(scenario.assets_fall))
    recovered = pledged * _RECOVERED_FROM_PLEDGES + guaranteed(guarantee)
    loss = f"{max(exposure(position) - recovered, 0):.0f}"
    if not terms["years"]:
        return Stressed(option=terms["option"], scenario=name, cover="", debt_to_earnings="", holds=False, loss=loss)

    balance = Decimal(position["exposures"]["loans"])
    repaid = balance / terms["years"]
    repricing = balance * (_share(terms["rate_percent"]) - Decimal(position["loan"]["rate_basis_points"]) / 10_000)
    interest = accounts["interest"] + repricing + accounts["debt"] * _share(scenario.rates_rise)
    earnings = accounts["earnings"] * (1 - _share(scenario.earnings_fall))
    cover = (earnings / (repaid + interest)).quantize(_PLACES, ROUND_FLOOR)
    ratio = times_earnings(accounts["debt"] - repaid, earnings)
    return Stressed(
        option=terms["option"],
        scenario=name,
        cover=str(cover),
        debt_to_earnings=str(ratio),
        holds=cover >= 1 and ratio <= Decimal(terms["covenant"]),
        loss=loss,
    )


def _share(percent: int | str) -> Decimal:
    return Decimal(percent) / 100


def held_in(option: str, results: Sequence[Stressed]) -> list[str]:
    return [each["scenario"] for each in results if each["option"] == option and each["holds"]]


def worst_loss(option: str, results: Sequence[Stressed]) -> Decimal:
    return max(Decimal(each["loss"]) for each in results if each["option"] == option)


def best(results: Sequence[Stressed]) -> str:
    """The option to recommend, with a tie going to the earlier. Empty if none holds and an exit was left out."""
    options = [option for option in OPTIONS if any(each["option"] == option for each in results)]
    viable = [option for option in options if BASE in held_in(option, results)]
    if not viable:
        return EXIT if EXIT in options else ""
    return min(viable, key=lambda option: (-len(held_in(option, results)), worst_loss(option, results)))
