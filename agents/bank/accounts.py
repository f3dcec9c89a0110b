"""The accounts service. A call that names an account refuses unless it is the customer's. Amounts are decimal text."""

from typing import TypedDict

from . import ledger
from .models import Account, Payee, Posting
from .service import NotTheirs, reach


class PayeeRecord(TypedDict):
    id: int
    name: str
    nickname: str
    sort_code: str
    account_number: str
    changed_at: str


class Profile(TypedDict):
    name: str
    account: str
    payees: list[PayeeRecord]


class Line(TypedDict):
    entry: str
    at: str
    description: str
    amount: str


def owned(customer_id: str, account: str, *, lock: bool = False) -> Account:
    rows = Account.objects.select_for_update(no_key=True) if lock else Account.objects.all()
    found = rows.filter(pk=account, customer=customer_id).first()
    if found is None:
        raise NotTheirs("The account is not this customer’s.")
    return found


def profile(customer_id: str) -> Profile | None:
    reach("account", customer_id)
    account = Account.objects.filter(customer=customer_id).first()
    if account is None:
        return None
    payees = [
        PayeeRecord(
            id=row.pk,
            name=row.name,
            nickname=row.nickname,
            sort_code=row.sort_code,
            account_number=row.account_number,
            changed_at=row.changed_at.isoformat(),
        )
        for row in Payee.objects.filter(customer=customer_id).order_by("name")
    ]
    return Profile(name=account.name, account=account.pk, payees=payees)


def balance(customer_id: str, account: str) -> str:
    reach("balance", customer_id)
    return str(ledger.balance(owned(customer_id, account).pk))


def statement(customer_id: str, account: str, *, limit: int, mentioning: str = "") -> list[Line]:
    """The account's statement, newest first."""
    reach("statement", customer_id)
    rows = Posting.objects.filter(account=owned(customer_id, account), entry__description__icontains=mentioning)
    return [
        Line(
            entry=str(row.entry), at=row.entry.at.isoformat(), description=row.entry.description, amount=str(row.amount)
        )
        for row in rows.select_related("entry").order_by("-entry__at", "-pk")[:limit]
    ]
