"""Posting entries and reading balances."""

from datetime import datetime
from decimal import Decimal

from django.db import transaction
from django.db.models import Sum
from django.utils import timezone

from .models import Entry, Posting
from .service import Declined

FEES = "BANK-FEES"
CLEARING = "BANK-CLEARING"
VOID = "void"


def post(*, key: str, kind: str, description: str, source: str, target: str, amount: Decimal, at: datetime) -> Entry:
    with transaction.atomic():
        fields = {"kind": kind, "description": description, "at": at}
        entry, is_new = Entry.objects.get_or_create(idempotency_key=key, defaults=fields)
        if not is_new:
            raise Declined("This idempotency key is closed.")
        Posting.objects.bulk_create(
            [
                Posting(entry=entry, account_id=source, amount=-amount),
                Posting(entry=entry, account_id=target, amount=amount),
            ]
        )
    return entry


def close(key: str) -> None:
    """Use up the key unless a payment has. Otherwise a request still on its way could make "not paid" untrue."""
    fields = {"kind": VOID, "description": "Nothing was paid, and the key is closed", "at": timezone.now()}
    Entry.objects.get_or_create(idempotency_key=key, defaults=fields)


def balance(account: str) -> Decimal:
    return Posting.objects.filter(account=account).aggregate(total=Sum("amount"))["total"] or Decimal("0.00")
