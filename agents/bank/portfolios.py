"""Clients' investments, and the dealing desk. Amounts are whole pounds.

It stands for a system that an adopter already has: it imports nothing of Merehaven, and takes no idempotency key.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, TypedDict, cast
from uuid import uuid4

from django.db import transaction
from django.utils import timezone

from .models import Booking, File
from .outages import reach

SERVICE = "portfolio"
CASH = "Cash"


@dataclass(frozen=True)
class Fund:
    asset: str
    risk: int
    """From 1 to 7."""


FUNDS = {
    "Global Equity Fund": Fund("Shares", 5),
    "UK Equity Fund": Fund("Shares", 5),
    "Frontier Markets Fund": Fund("Shares", 7),
    "Gilt Fund": Fund("Bonds", 2),
    "Corporate Bond Fund": Fund("Bonds", 3),
    "Harbour Property Fund": Fund("Property", 4),
}


class Holding(TypedDict):
    fund: str
    value: int
    cost: int
    restriction: str
    """Why it cannot be traded. Empty if it can."""


class Portfolio(TypedDict):
    risk_profile: str
    months_since_profile: int
    cash: int
    gains_this_year: int
    holdings: list[Holding]


class Trade(TypedDict):
    side: Literal["Sell", "Buy"]
    fund: str
    amount_gbp: int


class Outdated(Exception):
    """The portfolio is not the one that the trades were worked out for, so nothing was traded."""


def is_client(customer_id: str) -> bool:
    return File.objects.filter(customer=customer_id, service=SERVICE).exists()


def read(customer_id: str) -> Portfolio:
    """A client's portfolio. Raises TimeoutError."""
    reach(SERVICE, customer_id)
    return cast(Portfolio, File.objects.get(customer=customer_id, service=SERVICE).facts)


def place(customer_id: str, trades: Sequence[Trade], *, proposal: str, seen: Portfolio) -> str:
    """Make the trades, file the proposal with them, and return their reference. Raises Outdated or TimeoutError."""
    reach("dealing", customer_id)
    with transaction.atomic():
        file = File.objects.select_for_update().get(customer=customer_id, service=SERVICE)
        if file.facts != seen:
            raise Outdated
        file.facts = after(seen, trades)
        file.save(update_fields=["facts"])
        booking = Booking.objects.create(
            idempotency_key=f"trades-{uuid4()}",
            customer_id=customer_id,
            kind="trades",
            terms={"customer": customer_id, "trades": list(trades), "proposal": proposal},
            at=timezone.now(),
        )
    reach("dealing_reply", customer_id)
    return str(booking)


def gain_on(holding: Holding, amount: int) -> int:
    """The gain on selling part of a holding at its average cost, to the nearest pound. A loss is negative."""
    return round(Decimal(amount) * (holding["value"] - holding["cost"]) / holding["value"])


def after(portfolio: Portfolio, trades: Sequence[Trade]) -> Portfolio:
    """The portfolio as it would be after these trades."""
    result = portfolio.copy()
    held = {holding["fund"]: holding.copy() for holding in portfolio["holdings"]}
    for trade in trades:
        holding = held.setdefault(trade["fund"], Holding(fund=trade["fund"], value=0, cost=0, restriction=""))
        amount = trade["amount_gbp"]
        if trade["side"] == "Buy":
            holding["value"] += amount
            holding["cost"] += amount
            result["cash"] -= amount
        else:
            gain = gain_on(holding, amount)
            holding["value"] -= amount
            holding["cost"] -= amount - gain
            result["cash"] += amount
            result["gains_this_year"] += gain
    result["holdings"] = [holding for holding in held.values() if holding["value"]]
    return result
