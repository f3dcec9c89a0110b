"""The fraud desk's services. They are the MCP server's tools, so each docstring is written for a model to read."""

from datetime import timedelta
from decimal import Decimal
from typing import Annotated

from django.db import transaction
from django.db.models import Min, Sum
from django.utils import timezone
from pydantic import Field

from .fraud_records import AccountStatus, Activity, Answer, Change, Contact, Decided, Decision, Identity, Payment
from .models import Account, AccountDecision, CustomerAnswer, IdentityChange
from .outages import reach

CustomerId = Annotated[str, Field(title="Customer", max_length=40)]
Reason = Annotated[str, Field(title="Reason for the bank’s record", min_length=1, max_length=1000)]
_LATELY = timedelta(days=2)


class NoSuchCustomer(Exception):
    """The bank has no account for that customer number."""


def _account_of(customer_id: str, *, lock: bool = False) -> Account:
    rows = Account.objects.select_for_update(no_key=True) if lock else Account.objects.all()
    account = rows.filter(customer=customer_id).first()
    if account is None:
        raise NoSuchCustomer
    return account


def get_account(customer_id: CustomerId) -> AccountStatus:
    """Look up a customer's name and balance, and whether their account is frozen."""
    reach("account", customer_id)
    account = _account_of(customer_id)
    return AccountStatus(
        customer_id=customer_id,
        name=account.name,
        balance_gbp=account.postings.aggregate(total=Sum("amount", default=0))["total"],
        status="frozen" if account.is_frozen() else "open",
    )


def get_activity(customer_id: CustomerId) -> Activity:
    """List the latest payments into and out of a customer's account, and the largest that they made before those."""
    reach("statement", customer_id)
    postings = _account_of(customer_id).postings.filter(entry__kind__in=["purchase", "transfer", "credit"])
    latest = postings.order_by("entry__at").last()
    if latest is None:
        return Activity(largest_earlier_payment_gbp=Decimal(0), payments=[])
    since = latest.entry.at - _LATELY
    earlier = postings.filter(entry__at__lt=since, amount__lt=0)
    recent = postings.filter(entry__at__gte=since).select_related("entry").order_by("entry__at", "pk")
    return Activity(
        largest_earlier_payment_gbp=abs(earlier.aggregate(largest=Min("amount", default=0))["largest"]),
        payments=[Payment(at=row.entry.at, description=row.entry.description, amount_gbp=row.amount) for row in recent],
    )


def get_contact(customer_id: CustomerId) -> Contact:
    """Look up what a customer said when the bank last asked them about their payments."""
    reach("contact", customer_id)
    row = CustomerAnswer.objects.filter(account=_account_of(customer_id)).order_by("at").last()
    return Contact(latest_answer=Answer.model_validate(row, from_attributes=True) if row else None)


def get_identity(customer_id: CustomerId) -> Identity:
    """List the changes to how a customer proves who they are."""
    reach("identity", customer_id)
    rows = IdentityChange.objects.filter(account=_account_of(customer_id)).order_by("at")
    return Identity(changes=[Change(at=row.at, change=row.change) for row in rows])


def freeze_or_release(customer_id: CustomerId, decision: Decision, reason: Reason) -> Decided:
    """Freeze a customer's account, so that it can make no transfer, or release it, which lifts any freeze."""
    reach("freeze", customer_id)
    with transaction.atomic():
        account = _account_of(customer_id, lock=True)  # A transfer holds the same lock.
        made = AccountDecision.objects.create(account=account, decision=decision, reason=reason, at=timezone.now())
    reach("freeze_reply", customer_id)
    return Decided(reference=str(made), customer_id=customer_id, status="frozen" if decision == "freeze" else "open")
