"""The transfers service. Every call refuses unless the account is the customer's. Amounts are decimal text."""

from dataclasses import dataclass
from decimal import Decimal
from typing import TypedDict

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from . import ledger
from .accounts import owned
from .models import Account, Payee, Transfer
from .service import Declined, is_faulty, reach

FROZEN = "The account is frozen."


class TransferRecord(TypedDict):
    entry: str
    amount: str
    payee: str
    sort_code: str
    account_number: str
    at: str


@dataclass(frozen=True, kw_only=True)
class Order:
    amount: Decimal
    payee: str
    sort_code: str
    account_number: str
    reference: str = ""


def _record(row: Transfer) -> TransferRecord:
    return TransferRecord(
        entry=str(row.entry),
        amount=str(row.amount),
        payee=row.payee,
        sort_code=row.sort_code,
        account_number=row.account_number,
        at=row.entry.at.isoformat(),
    )


def _from(account: Account) -> QuerySet[Transfer]:
    return account.transfers.select_related("entry").order_by("-pk")


def history(customer_id: str, account: str, sort_code: str, account_number: str) -> list[TransferRecord]:
    """The latest transfers to one destination, newest first."""
    reach("statement", customer_id)
    rows = _from(owned(customer_id, account)).filter(sort_code=sort_code, account_number=account_number)
    return [_record(row) for row in rows[:5]]


def find(customer_id: str, account: str, key: str) -> TransferRecord | None:
    """The transfer made under this key. None is final: nothing can be paid under it afterwards."""
    reach("readback", customer_id)
    source = owned(customer_id, account)
    ledger.close(key)
    found = _from(source).filter(entry__idempotency_key=key).first()
    return _record(found) if found else None


def send(
    customer_id: str, account: str, order: Order, *, key: str, balance: Decimal, payee_id: int | None = None
) -> TransferRecord:
    """Pay at most once for each key. `balance` and the saved payee are as the caller saw them, or nothing moves."""
    reach("transfer", customer_id)
    with transaction.atomic():
        source = owned(customer_id, account, lock=True)
        made = _from(source).filter(entry__idempotency_key=key).first()
        if made is None:
            _check(source, order, balance, payee_id)
            made = _post(source, order, key, is_misposted=is_faulty("posting", customer_id))
        elif (made.sort_code, made.account_number) != (order.sort_code, order.account_number):
            raise Declined("This idempotency key was used for a different transfer.")
    reach("transfer_reply", customer_id)
    # The receipt repeats the order, as many banks' do. Only a readback shows what was posted.
    return _record(made) | {"amount": f"{order.amount:.2f}"}


def _check(source: Account, order: Order, balance: Decimal, payee_id: int | None) -> None:
    if source.is_frozen():
        raise Declined(FROZEN)
    if ledger.balance(source.pk) != balance:
        raise Declined("The balance changed just before the payment.")
    saved = Payee.objects.filter(customer=source.customer_id, sort_code=order.sort_code)
    if payee_id is not None and not saved.filter(pk=payee_id, account_number=order.account_number).exists():
        raise Declined("The saved payee changed just before the payment.")
    if not 0 < order.amount <= balance or order.amount != round(order.amount, 2):
        raise Declined("A transfer must be positive, in whole pence, and no more than the balance.")


def _post(source: Account, order: Order, key: str, *, is_misposted: bool) -> Transfer:
    amount = round(order.amount * (10 if is_misposted else 1), 2)
    entry = ledger.post(
        key=key,
        kind="transfer",
        description=f"Transfer to {order.payee}" + (f", {order.reference}" if order.reference else ""),
        source=source.pk,
        target=ledger.CLEARING,
        amount=amount,
        at=timezone.now(),
    )
    destination = {"payee": order.payee, "sort_code": order.sort_code, "account_number": order.account_number}
    return Transfer.objects.create(account=source, entry=entry, amount=amount, **destination)
