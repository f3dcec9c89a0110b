"""The demo's bank with the harness's customers in place of the demo's cases, so that every thread is the harness's."""

from datetime import datetime, timedelta

from agents import demo
from agents.bank import ledger
from agents.bank.models import Account, Customer, Payee
from agents.bank.seed_payees import details_of
from reviews.accounts.people import issue_token
from reviews.models import ActorType, Person, Team

from ..scripts.payments import CUSTOMERS, OPENING_BALANCE, PAYEE
from ..shared_files import SharedFiles


def install() -> None:
    demo.fill_queue = _add_customers


def _add_customers(*, now: datetime, since: datetime | None = None) -> None:
    for number, customer_id in enumerate(CUSTOMERS):
        customer = Customer.objects.create(id=customer_id, name=f"Customer {number}", plan="Plus")
        account = Account.objects.create(number=str(79_000_000 + number), name=customer.name, customer=customer)
        Payee.objects.create(customer=customer, name=PAYEE, changed_at=now - timedelta(days=200), **details_of(PAYEE))
        ledger.post(
            key=f"opening-{account.pk}",
            kind="deposit",
            description="Opening balance",
            source=ledger.CLEARING,
            target=account.pk,
            amount=OPENING_BALANCE,
            at=now,
        )
    Team.objects.update(daily_cap=None)
    tokens = {each.username: issue_token(person=each, by=ActorType.OPERATOR, now=now) for each in Person.objects.all()}
    SharedFiles.from_environment().put("tokens", tokens)
