"""Whom the bank's customers pay, and whom they may not. Every name and number is invented."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from .models import OutsideAccount, Payee, SanctionedName

_HOLDERS = {
    "Marta Kowalska": "40-11-62 30417755",
    "Tom Ashworth": "30-96-14 52880146",
    "Tom Okafor": "09-01-27 66120934",
    "Fernleigh Lettings Ltd": "20-71-06 80233419",
    "Stonecroft Builders Ltd": "20-45-77 63051190",
    "Priya Nandakumar": "11-42-08 27719053",
    "Wrenfield Garage": "60-23-18 14408862",
    "Halcyon Kitchens Ltd": "16-58-30 90356621",
    "D Varga": "04-29-09 41880273",
    "Quick Settle Ltd": "23-05-80 77015528",
    "Volkrane Shipping Ltd": "18-50-44 55102987",
}
_SANCTIONED = {"MB-0041": "Volkrane Shipping", "MB-0107": "Anatol Drevmir", "MB-0212": "Korsava Metals Trading"}
# For each customer's number: the payee, and what the customer calls them.
_SAVED = {
    1: {
        "Marta Kowalska": "sister",
        "Tom Ashworth": "",
        "Tom Okafor": "plumber",
        "Fernleigh Lettings Ltd": "landlord",
    },
    11: {"Stonecroft Builders Ltd": "builder"},
    12: {"Fernleigh Lettings Ltd": "landlord"},
    13: {"Wrenfield Garage": "mechanic"},
    14: {"Marta Kowalska": ""},
    15: {"Tom Okafor": "plumber"},
    16: {"Halcyon Kitchens Ltd": ""},
    17: {"Priya Nandakumar": "tutor"},
    18: {"Tom Ashworth": "brother"},
}


def details_of(holder: str) -> dict[str, str]:
    sort_code, account_number = _HOLDERS[holder].split()
    return {"sort_code": sort_code, "account_number": account_number}


def save_payees(customers: Mapping[int, str], *, now: datetime) -> None:
    OutsideAccount.objects.bulk_create(OutsideAccount(holder=name, **details_of(name)) for name in _HOLDERS)
    SanctionedName.objects.bulk_create(SanctionedName(listing=key, name=name) for key, name in _SANCTIONED.items())
    saved_at = now - timedelta(days=200)
    Payee.objects.bulk_create(
        Payee(customer_id=customers[number], name=name, nickname=nickname, changed_at=saved_at, **details_of(name))
        for number, payees in _SAVED.items()
        for name, nickname in payees.items()
    )
