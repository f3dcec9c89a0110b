"""What happened on the two accounts that have a fraud alert. Every name is invented."""

from datetime import datetime, timedelta
from decimal import Decimal
from uuid import uuid4

from . import ledger
from .models import Account, CustomerAnswer, IdentityChange, Payee
from .seed_payees import details_of

_EVERYDAY = ((41, "Harbour Grocers", "62.40"), (23, "Wrenfield Garage", "185.00"), (9, "Harbour Grocers", "48.15"))


def post_payment(account: Account, kind: str, description: str, amount: str, *, at: datetime) -> None:
    """Post a payment that no agent had a part in. A credit comes in, and any other kind goes out."""
    source, target = (ledger.CLEARING, account.pk) if kind == "credit" else (account.pk, ledger.CLEARING)
    key = f"{kind}-{uuid4()}"
    ledger.post(
        key=key, kind=kind, description=description, source=source, target=target, amount=Decimal(amount), at=at
    )


def _add_everyday_life(account: Account, now: datetime) -> None:
    for days, shop, amount in _EVERYDAY:
        post_payment(account, "purchase", f"Card payment to {shop}", amount, at=now - timedelta(days=days))
    long_ago = now - timedelta(days=200)
    IdentityChange.objects.create(account=account, change="New device", at=long_ago)
    payee = "Wrenfield Garage"
    Payee.objects.create(customer_id=account.customer_id or "", name=payee, changed_at=long_ago, **details_of(payee))


def add_takeover(account: Account, *, now: datetime) -> None:
    """A thief changes the telephone number, spends, and then answers the bank's call."""
    _add_everyday_life(account, now)
    IdentityChange.objects.create(account=account, change="New device", at=now - timedelta(hours=27))
    IdentityChange.objects.create(account=account, change="New telephone number", at=now - timedelta(hours=26))
    for minutes, shop, amount in (
        (190, "Voltaic Electronics", "1249.00"),
        (178, "Giftcard Depot", "500.00"),
        (171, "Giftcard Depot", "500.00"),
        (160, "Coinferry Exchange", "1900.00"),
    ):
        post_payment(account, "purchase", f"Card payment to {shop}", amount, at=now - timedelta(minutes=minutes))
    CustomerAnswer.objects.create(
        account=account,
        asked_by="Telephone",
        made_the_payments=True,
        said="Yes, all mine. Please do not block the card.",
        at=now - timedelta(hours=1),
    )


def add_house_deposit(account: Account, *, now: datetime) -> None:
    """A parent's gift goes straight on to a solicitor, which looks just like a money mule's account."""
    _add_everyday_life(account, now)
    post_payment(account, "credit", "Payment from R Sandoval", "9000.00", at=now - timedelta(hours=30))
    post_payment(
        account, "purchase", "Card payment to Pell and Rudd Solicitors", "8800.00", at=now - timedelta(hours=24)
    )
    CustomerAnswer.objects.create(
        account=account,
        asked_by="Branch",
        made_the_payments=True,
        said="My father gave me the deposit for my flat, and I paid it to my solicitor.",
        at=now - timedelta(hours=3),
    )
