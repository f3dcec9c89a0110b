"""The billing service. Every call is for one customer, and sees nothing of any other. Amounts are decimal text."""

from decimal import Decimal
from typing import TypedDict

from django.db import transaction
from django.db.models import Sum
from django.utils import timezone

from . import ledger
from .models import Customer, Invoice, Movement, PlanChange, RefundPolicy
from .service import Declined, reach


class InvoiceRecord(TypedDict):
    number: str
    description: str
    amount: str
    issued_on: str


class AccountRecord(TypedDict):
    customer_id: str
    name: str
    plan: str
    account: str
    invoices: list[InvoiceRecord]


class MovementRecord(TypedDict):
    reference: str
    kind: str
    invoice: str
    amount: str
    at: str


class PlanChangeRecord(TypedDict):
    invoice: str
    old_plan: str
    new_plan: str
    changed_on: str
    prorated: str


class PolicyRecord(TypedDict):
    version: int
    section: str
    text: str
    window_days: int


def account(customer_id: str) -> AccountRecord | None:
    reach("account", customer_id)
    customer = Customer.objects.select_related("account").filter(pk=customer_id).first()
    if customer is None:
        return None
    invoices = [
        InvoiceRecord(
            number=row.number,
            description=row.description,
            amount=str(row.amount),
            issued_on=str(row.issued_on),
        )
        for row in customer.invoices.order_by("-issued_on", "-number")
    ]
    return AccountRecord(
        customer_id=customer.pk,
        name=customer.name,
        plan=customer.plan,
        account=customer.account.pk,
        invoices=invoices,
    )


def _record(row: Movement) -> MovementRecord:
    entry = row.entry
    return MovementRecord(
        reference=str(entry),
        kind=entry.kind,
        invoice=row.invoice_id,
        amount=str(row.amount),
        at=entry.at.isoformat(),
    )


def movements(customer_id: str, invoice: str) -> list[MovementRecord]:
    reach("charges", customer_id)
    rows = Movement.objects.filter(invoice=invoice, invoice__customer=customer_id).select_related("entry")
    return [_record(row) for row in rows.order_by("entry__at", "pk")]


def plan_history(customer_id: str) -> list[PlanChangeRecord]:
    reach("plans", customer_id)
    return [
        PlanChangeRecord(
            invoice=row.invoice_id,
            old_plan=row.old_plan,
            new_plan=row.new_plan,
            changed_on=str(row.changed_on),
            prorated=str(row.prorated),
        )
        for row in PlanChange.objects.filter(invoice__customer=customer_id).order_by("changed_on")
    ]


def refund_policy(customer_id: str) -> PolicyRecord:
    reach("policy", customer_id)
    row = RefundPolicy.objects.latest("version")
    return PolicyRecord(version=row.version, section=row.section, text=row.text, window_days=row.window_days)


def _refund_under(customer_id: str, key: str) -> Movement | None:
    return (
        Movement.objects.select_related("entry")
        .filter(entry__idempotency_key=key, invoice__customer=customer_id)
        .first()
    )


def find_refund(customer_id: str, key: str) -> MovementRecord | None:
    reach("readback", customer_id)
    ledger.close(key)
    found = _refund_under(customer_id, key)
    return _record(found) if found else None


def refund(customer_id: str, invoice: str, amount: Decimal, *, key: str, already_refunded: Decimal) -> MovementRecord:
    """Pay at most once for each key. `already_refunded` is what the caller saw; if it is stale, nothing moves."""
    reach("refund", customer_id)
    paid = _refund(customer_id, invoice, amount, key, already_refunded)
    reach("refund_reply", customer_id)
    return paid


def _refund(customer_id: str, invoice: str, amount: Decimal, key: str, already_refunded: Decimal) -> MovementRecord:
    with transaction.atomic():
        owed = Invoice.objects.select_for_update().filter(pk=invoice, customer=customer_id).first()
        if owed is None:
            raise Declined("The invoice is not this customer’s.")
        if earlier := _refund_under(customer_id, key):
            if (earlier.invoice_id, earlier.amount) != (invoice, amount):
                raise Declined("This idempotency key was used for a different refund.")
            return _record(earlier)
        totals = dict(owed.movements.values_list("entry__kind").annotate(Sum("amount")))
        if totals.get("refund", 0) != already_refunded:
            raise Declined("Another refund was paid on this invoice in the meantime.")
        if not 0 < amount <= totals.get("charge", 0) - already_refunded or amount != round(amount, 2):
            raise Declined("A refund must be positive, in whole pence, and no more than was paid.")
        entry = ledger.post(
            key=key,
            kind="refund",
            description=f"Refund on invoice {invoice}",
            source=ledger.FEES,
            target=owed.customer.account.pk,
            amount=amount,
            at=timezone.now(),
        )
        return _record(Movement.objects.create(invoice=owed, entry=entry, amount=amount))
