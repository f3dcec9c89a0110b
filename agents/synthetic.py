"""The customers and the staff of the demo's history. They are kept apart from those that visitors meet."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal

from reviews.accounts.people import save_account
from reviews.domain.roles import Role
from reviews.models import GENERAL, ActorType, Person, Team

from .bank import ledger
from .bank.models import Account, Customer, File, Payee
from .bank.seed import customer_id
from .bank.seed_payees import details_of

PREFIX = "synthetic-"
PAYEES = ("Marta Kowalska", "Fernleigh Lettings Ltd", "Wrenfield Garage")
_FIRST_NUMBER = 901
_FIRST_NAMES = ("Avril", "Bram", "Cerys", "Dov", "Elspeth", "Fintan", "Greta")
_LAST_NAMES = ("Norcott", "Ovenden", "Pargeter", "Quill", "Rowntree")


@dataclass(frozen=True)
class Staff:
    careful: Person
    steady: Person
    hasty: Person
    """Approves everything, quickly, and so ends up flagged."""
    manager: Person
    service: Person


def hire(*, now: datetime) -> Staff:
    """Create the history's staff. They have no password, so nobody can sign in as one."""
    team = Team.objects.get(name__iexact=GENERAL)
    roles = {"manager": Role.MANAGER, "service": Role.SERVICE}

    def account(name: str) -> Person:
        person = Person(username=PREFIX + name, role=roles.get(name, Role.REVIEWER))
        return save_account(person, teams=[team], by=ActorType.OPERATOR, now=now)

    return Staff(*map(account, ("careful", "steady", "hasty", "manager", "service")))


def new_customer(*, like: int, now: datetime) -> str:
    """Create a customer whose files are a copy of a sandbox customer's."""
    number = _FIRST_NUMBER + Customer.objects.filter(pk__gte=customer_id(_FIRST_NUMBER)).count()
    last = _LAST_NAMES[number % len(_LAST_NAMES)]
    name = f"{_FIRST_NAMES[number % len(_FIRST_NAMES)]} {last}"
    long_ago = now - timedelta(days=365)
    customer = Customer.objects.create(id=customer_id(number), name=name, plan="Business")
    account = Account.objects.create(number=f"{71_000_000 + number * 1_379}", name=name, customer=customer)
    ledger.post(
        key=f"opening-{account.pk}",
        kind="deposit",
        description="Opening balance of a synthetic customer",
        source=ledger.CLEARING,
        target=account.pk,
        amount=Decimal(40_000),
        at=long_ago,
    )
    Payee.objects.bulk_create(
        Payee(customer=customer, name=payee, changed_at=long_ago, **details_of(payee)) for payee in PAYEES
    )
    theirs = {"company": f"{last} Trading Ltd", "employer": f"{last} Trading Ltd", "address": f"{number} Mill Road"}
    File.objects.bulk_create(
        File(customer=customer, service=service, facts={key: theirs.get(key, fact) for key, fact in facts.items()})
        for service, facts in File.objects.filter(customer=customer_id(like)).values_list("service", "facts")
    )
    return customer.pk
