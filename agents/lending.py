"""The sums that more than one lending agent needs. The library's policies state the same limits in words."""

from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal
from typing import TypedDict

from .bank.files import Financials

_NEW_RATE = Decimal("0.08")
_PLACES = Decimal("0.01")


class Ratio(TypedDict):
    name: str
    value: str
    limit: str
    is_met: bool


def ratios(accounts: Financials, amount: Decimal) -> list[Ratio]:
    """The company's ratios as they would be with a further `amount` drawn."""

    def ratio(name: str, top: Decimal | int, bottom: Decimal | int, bound: str, limit: str) -> Ratio:
        # Having no earnings is the worst case of one ratio, and having no liabilities the best of another.
        value = Decimal(top) / bottom if bottom > 0 else Decimal("Infinity")
        is_met = value <= Decimal(limit) if bound == "At most" else value >= Decimal(limit)
        # A narrow miss is never shown as the limit itself.
        away = ROUND_CEILING if bound == "At most" else ROUND_FLOOR
        is_narrow = not is_met and abs(value - Decimal(limit)) < _PLACES
        shown = str(value.quantize(_PLACES, away if is_narrow else ROUND_HALF_EVEN)) if bottom > 0 else "None"
        return Ratio(name=name, value=shown, limit=f"{bound} {limit}", is_met=is_met)

    return [
        ratio("Debt to earnings", accounts["debt"] + amount, accounts["earnings"], "At most", "3.5"),
        ratio("Interest cover", accounts["earnings"], accounts["interest"] + amount * _NEW_RATE, "At least", "3"),
        ratio(
            "Current assets to liabilities",
            accounts["current_assets"],
            accounts["current_liabilities"],
            "At least",
            "1.2",
        ),
    ]


def monthly_after_tax(yearly: Decimal | int) -> Decimal:
    """A month's income after the sandbox's tax, which is a fifth of everything."""
    return (yearly * Decimal("0.8") / 12).quantize(Decimal(1))
