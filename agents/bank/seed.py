"""The bank's opening books. Every person in them is invented."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from uuid import uuid4

from django.db import transaction

from . import ledger
from .models import Account, Customer, Entry, Invoice, Movement, PlanChange, Posting, RefundPolicy
from .seed_alerts import add_house_deposit, add_takeover
from .seed_files import open_files
from .seed_payees import save_payees

_POLICY = (
    "Where an invoice has been collected more than once, refund the surplus to the account that it came from. "
    "A part-month charge for a change of plan is not a duplicate. Never refund more than was collected. "
    "Charges more than 120 days old need a manager’s view."
)
_CUSTOMERS = (
    ("Imogen Tarrant", "Business"),
    ("Kwame Adjetey", "Business"),
    ("Sunita Raghavan", "Corporate"),
    ("Tomasz Wieczorek", "Plus"),
    ("Eilidh Munro", "Plus"),
    ("Rafael Quintero", "Business"),
    ("Mei-Ling Chau", "Corporate"),
    ("Declan Fogarty", "Business"),
    ("Noor Al-Sayegh", "Plus"),
    ("Harriet Okonkwo", "Business"),
    ("Gareth Pemberton", "Plus"),
    ("Yasmin Haldane", "Everyday"),
    ("Osei Bramwell", "Everyday"),
    ("Lucia Ferrante", "Plus"),
    ("Callum Strachan", "Everyday"),
    ("Anjali Thackeray", "Business"),
    ("Bartosz Lindqvist", "Plus"),
    ("Fenella Achebe", "Everyday"),
    ("Idris Calloway", "Business"),
    ("Rosalind Pennant", "Corporate"),
    ("Dafydd Ashgrove", "Business"),
    ("Ingrid Tidewell", "Corporate"),
    ("Farouk Larchmont", "Corporate"),
    ("Jolene Braddock", "Everyday"),
    ("Teodor Vasilescu", "Everyday"),
    ("Maeve Ollerton", "Everyday"),
    ("Nikhil Fairbrass", "Plus"),
    ("Celeste Marchetti", "Plus"),
    ("Winifred Oyelaran", "Everyday"),
)
_ALERTS = ((801, "Philippa Garrowby", add_takeover), (802, "Mateo Sandoval", add_house_deposit))
# Customer, invoice, its amount, days ago, and each amount that was collected for it.
_INVOICES: tuple[tuple[int, str, str, int, Sequence[str]], ...] = (
    (1, "4471", "80.00", 3, ["80.00", "80.00"]),
    (1, "4402", "80.00", 33, ["80.00", "80.00"]),
    (1, "4338", "80.00", 64, ["80.00"]),
    (2, "4488", "80.00", 2, ["80.00", "80.00"]),
    (3, "4490", "1850.00", 4, ["1850.00", "1850.00"]),
    (4, "4493", "24.00", 1, ["24.00", "24.00", "24.00"]),
    (5, "4495", "12.00", 9, ["12.00", "7.20"]),
    (6, "4497", "80.00", 5, ["80.00", "46.50"]),
    (7, "4499", "640.00", 6, ["640.00", "640.00"]),
    (8, "4502", "80.00", 2, ["80.00", "80.00"]),
    (9, "4504", "24.00", 7, ["24.00", "24.00"]),
    (10, "4011", "80.00", 160, ["80.00", "80.00"]),
)


def customer_id(number: int) -> str:
    return f"CUS-{number:07}"


@transaction.atomic
def open_books(*, now: datetime) -> None:
    """Add whatever the books lack, so that a demo from an earlier release gains what is new."""
    if not Account.objects.exists():
        _open_first_books(now)
    open_files({number: customer_id(number) for number in range(1, len(_CUSTOMERS) + 1)})
    for number, name, add_events in _ALERTS:
        if not Customer.objects.filter(pk=customer_id(number)).exists():
            (account,) = _open_accounts({number: (name, "Everyday")}, at=now - timedelta(days=365))
            open_files({number: customer_id(number)})
            add_events(account, now=now)


def _open_first_books(now: datetime) -> None:
    Account.objects.create(number=ledger.FEES, name="Fee income")
    Account.objects.create(number=ledger.CLEARING, name="Clearing with other banks")
    RefundPolicy.objects.create(version=4, section="2.1", text=_POLICY, window_days=120)
    _open_accounts(dict(enumerate(_CUSTOMERS, 1)), at=now - timedelta(days=365))
    for number, invoice, amount, days, charges in _INVOICES:
        bill(
            customer_id(number),
            invoice,
            Decimal(amount),
            [Decimal(charge) for charge in charges],
            at=now - timedelta(days=days),
        )
    changed_on = (now - timedelta(days=9)).date()
    PlanChange.objects.create(
        invoice_id="4495",
        old_plan="Everyday",
        new_plan="Plus",
        changed_on=changed_on,
        prorated=Decimal("7.20"),
    )
    customers = {number: customer_id(number) for number in range(1, len(_CUSTOMERS) + 1)}
    save_payees(customers, now=now)


def _open_accounts(people: Mapping[int, tuple[str, str]], *, at: datetime) -> list[Account]:
    """Open an account for each customer's number, given their name and plan."""
    customers = Customer.objects.bulk_create(
        Customer(id=customer_id(number), name=name, plan=plan) for number, (name, plan) in people.items()
    )
    accounts = Account.objects.bulk_create(
        Account(number=f"{71_000_000 + number * 1_379}", name=customer.name, customer=customer)
        for number, customer in zip(people, customers, strict=True)
    )
    entries = Entry.objects.bulk_create(
        Entry(idempotency_key=f"opening-{account.pk}", kind="deposit", description="Opening balance", at=at)
        for account in accounts
    )
    Posting.objects.bulk_create(
        Posting(entry=entry, account_id=number, amount=Decimal(amount))
        for entry, account in zip(entries, accounts, strict=True)
        for number, amount in ((ledger.CLEARING, -12_000), (account.pk, 12_000))
    )
    return accounts


def spend(customer: str, amount: Decimal, shop: str, *, at: datetime) -> None:
    """Post a card payment, which no agent has any part in."""
    ledger.post(
        key=f"card-{uuid4()}",
        kind="purchase",
        description=f"Card payment to {shop}",
        source=Account.objects.get(customer=customer).pk,
        target=ledger.CLEARING,
        amount=amount,
        at=at,
    )


def bill(customer: str, number: str, amount: Decimal, charges: Sequence[Decimal], *, at: datetime) -> None:
    owner = Customer.objects.get(pk=customer)
    invoice = Invoice.objects.create(
        number=number,
        customer=owner,
        description=f"Account fee, {at:%B %Y}",
        amount=amount,
        issued_on=at.date(),
    )
    for index, charge in enumerate(charges):
        entry = ledger.post(
            key=f"charge-{number}-{index}",
            kind="charge",
            description=f"Charge for invoice {number}",
            source=owner.account.pk,
            target=ledger.FEES,
            amount=charge,
            at=at + timedelta(minutes=3 * index),
        )
        Movement.objects.create(invoice=invoice, entry=entry, amount=charge)
