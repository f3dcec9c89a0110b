"""Posting entries and reading balances."""

from datetime import datetime
from decimal import Decimal

from django.db import transaction
from django.db.models import Sum

from .models import Entry, Posting

FEES = "BANK-FEES"
CLEARING = "BANK-CLEARING"


def post(*, key: str, kind: str, description: str, source: str, target: str, amount: Decimal, at: datetime) -> Entry:
    with transaction.atomic():
        entry = Entry.objects.create(idempotency_key=key, kind=kind, description=description, at=at)
        Posting.objects.bulk_create(
            [
                Posting(entry=entry, account_id=source, amount=-amount),
                Posting(entry=entry, account_id=target, amount=amount),
            ]
        )
    return entry


def balance(account: str) -> Decimal:
    return Posting.objects.filter(account=account).aggregate(total=Sum("amount"))["total"] or Decimal("0.00")
