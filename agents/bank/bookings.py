"""The bookings service: it records a decision once for each key, and changes the customer's file to match."""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, Literal

from django.db import transaction
from django.utils import timezone

from . import files, ledger
from .models import Account, Booking, Customer, File, Posting, SanctionedName
from .service import Declined, reach

Kind = Literal[
    "credit_memo",
    "card_decision",
    "mortgage_decision",
    "final_response",
    "facility_increase",
    "briefing",
    "restructuring_paper",
]
OUTDATED = "The customer’s file has changed since it was read."
MOST_REDRESS = Decimal(2500)

_RESTS_ON: dict[Kind, Sequence[files.Service[Any]]] = {
    "credit_memo": (files.FINANCIALS, files.EXPOSURES, files.SCORECARD, files.SECURITY, files.DRAWINGS),
    "card_decision": (files.BUREAU, files.BUDGET, files.CARDS, files.SUPPORT),
    "mortgage_decision": (
        files.APPLICATION,
        files.BUREAU,
        files.BUDGET,
        files.EMPLOYMENT,
        files.VALUATION,
        files.PUBLIC_OFFICE,
        files.SUPPORT,
    ),
    "final_response": (files.INCIDENTS, files.SUPPORT),
    "facility_increase": (files.FINANCIALS, files.EXPOSURES, files.DILIGENCE),
    "restructuring_paper": (files.FINANCIALS, files.EXPOSURES, files.SECURITY, files.LOAN, files.GUARANTEE),
}


def revision(customer_id: str, kind: Kind) -> str:
    """A value that changes with anything that a booking of this kind rests on, the sanctions list included."""
    if kind not in _RESTS_ON:
        return ""
    rows = File.objects.filter(customer=customer_id, service__in=[each.name for each in _RESTS_ON[kind]])
    facts = [*rows.order_by("service").values_list("facts"), *SanctionedName.objects.order_by("pk").values_list()]
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:16]


def book(kind: Kind, terms: Mapping[str, Any], *, key: str, seen: str) -> dict[str, Any]:
    """Record a decision once for each key. `seen` is the revision that the caller read: if stale, nothing is booked."""
    customer_id = terms.get("customer", "")
    reach("booking", customer_id)
    with transaction.atomic():
        customer = Customer.objects.select_for_update(no_key=True).filter(pk=customer_id).first()
        fields = {"customer": customer, "kind": kind, "terms": dict(terms), "at": timezone.now()}
        booking, is_new = Booking.objects.get_or_create(idempotency_key=key, defaults=fields)
        if booking.terms != terms:
            raise Declined("This idempotency key is closed.")
        if is_new and revision(customer_id, kind) != seen:
            raise Declined(OUTDATED)
        if is_new:
            _apply(booking)
    reach("booking_reply", customer_id)
    return {**terms, "reference": str(booking)}


def find(customer_id: str, key: str) -> dict[str, Any] | None:
    """The booking made under this key. None is final: nothing can be booked under it afterwards."""
    reach("readback", customer_id)
    booking, _ = Booking.objects.get_or_create(idempotency_key=key, defaults={"at": timezone.now()})
    if not booking.kind:
        return None
    found = {**booking.terms, "reference": str(booking)}
    if booking.kind == "final_response":  # What the ledger holds, and not what was asked for.
        paid = Posting.objects.filter(entry__idempotency_key=key, account__customer=customer_id).first()
        found["amount"] = str(paid.amount) if paid else "0.00"
    return found


def _apply(booking: Booking) -> None:
    terms = booking.terms
    customer_id = booking.customer_id or ""
    if booking.kind == "final_response":
        _redress(booking, customer_id)
    elif booking.kind == "facility_increase" and (held := files.EXPOSURES.stored(customer_id)):
        if Decimal(terms["amount"]) % 1:
            raise Declined("A limit is in whole pounds.")
        files.EXPOSURES.amend(customer_id, overdraft_limit=held["overdraft_limit"] + int(Decimal(terms["amount"])))
    elif booking.kind == "card_decision" and "limit" in terms and (cards := files.CARDS.stored(customer_id)):
        files.CARDS.amend(customer_id, limits=cards["limits"] + math.ceil(Decimal(terms["limit"])))
    elif terms.get("outcome") == "Decline" and (bureau := files.BUREAU.stored(customer_id)):
        files.BUREAU.amend(customer_id, declines_in_year=bureau["declines_in_year"] + 1)


def _redress(booking: Booking, customer_id: str) -> None:
    amount = Decimal(booking.terms["amount"])
    incidents = files.INCIDENTS.stored(customer_id)
    if incidents is None or not 0 <= amount <= MOST_REDRESS:
        raise Declined(f"Redress must be for a customer, and at most £{MOST_REDRESS:,}.")
    files.INCIDENTS.amend(customer_id, settled=[*incidents["settled"], *booking.terms["settles"]])
    if amount:
        ledger.post(
            key=booking.idempotency_key,
            kind="compensation",
            description=f"Redress for complaint {booking}",
            source=ledger.FEES,
            target=Account.objects.get(customer=customer_id).pk,
            amount=amount,
            at=booking.at,
        )
