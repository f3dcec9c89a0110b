"""The bank's tables. Money moves only as an entry whose postings add up to nothing."""

from decimal import Decimal

import pgtrigger
from django.db import models

CURRENCY = "GBP"


def money() -> "models.DecimalField[Decimal, Decimal]":
    return models.DecimalField(max_digits=14, decimal_places=2)


class Customer(models.Model):
    id = models.CharField(primary_key=True, max_length=11)
    name = models.CharField(max_length=100)
    plan = models.CharField(max_length=40)


class Account(models.Model):
    number = models.CharField(primary_key=True, max_length=20)
    name = models.CharField(max_length=100)
    customer = models.OneToOneField(Customer, models.PROTECT, null=True, related_name="account")
    """None for the bank's own accounts."""

    def is_frozen(self) -> bool:
        latest = self.decisions.order_by("pk").last()
        return latest is not None and latest.decision == "freeze"


class Entry(models.Model):
    idempotency_key = models.CharField(max_length=100, unique=True)
    kind = models.CharField(max_length=16)
    description = models.CharField(max_length=200)
    at = models.DateTimeField()

    class Meta:
        triggers = [pgtrigger.Protect(name="append_only", operation=pgtrigger.Update | pgtrigger.Delete)]

    def __str__(self) -> str:
        return f"E-{self.pk:06}"


class Posting(models.Model):
    entry = models.ForeignKey(Entry, models.PROTECT, related_name="postings")
    account = models.ForeignKey(Account, models.PROTECT, related_name="postings")
    amount = money()

    class Meta:
        triggers = [
            pgtrigger.Protect(name="append_only", operation=pgtrigger.Update | pgtrigger.Delete),
            pgtrigger.Trigger(
                name="entry_balances",
                when=pgtrigger.After,
                operation=pgtrigger.Insert,
                timing=pgtrigger.Deferred,
                func="""
                    IF (SELECT sum(amount) FROM sandbox_posting WHERE entry_id = NEW.entry_id) <> 0 THEN
                        RAISE EXCEPTION 'The entry does not balance';
                    END IF;
                    RETURN NULL;
                """,
            ),
        ]


class Invoice(models.Model):
    number = models.CharField(primary_key=True, max_length=12)
    customer = models.ForeignKey(Customer, models.PROTECT, related_name="invoices")
    description = models.CharField(max_length=100)
    amount = money()
    issued_on = models.DateField()


class Movement(models.Model):
    """A charge for an invoice, or a refund of one."""

    invoice = models.ForeignKey(Invoice, models.PROTECT, related_name="movements")
    entry = models.OneToOneField(Entry, models.PROTECT, related_name="movement")
    amount = money()

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(amount__gt=0), name="movement_is_positive")]


class PlanChange(models.Model):
    """A change part-way through a period, whose difference is charged on that period's invoice."""

    invoice = models.ForeignKey(Invoice, models.PROTECT, related_name="plan_changes")
    old_plan = models.CharField(max_length=40)
    new_plan = models.CharField(max_length=40)
    changed_on = models.DateField()
    prorated = money()


class RefundPolicy(models.Model):
    version = models.PositiveSmallIntegerField(primary_key=True)
    section = models.CharField(max_length=10)
    text = models.TextField()
    window_days = models.PositiveSmallIntegerField()


class Payee(models.Model):
    """Someone whom a customer has saved, in order to pay them by name."""

    customer = models.ForeignKey(Customer, models.PROTECT, related_name="payees")
    name = models.CharField(max_length=100)
    nickname = models.CharField(max_length=40, blank=True)
    sort_code = models.CharField(max_length=8)
    account_number = models.CharField(max_length=8)
    changed_at = models.DateTimeField()


class OutsideAccount(models.Model):
    """An account at another bank, as that bank describes it to a name check."""

    sort_code = models.CharField(max_length=8)
    account_number = models.CharField(max_length=8)
    holder = models.CharField(max_length=100)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sort_code", "account_number"], name="one_holder")]


class SanctionedName(models.Model):
    listing = models.CharField(primary_key=True, max_length=12)
    name = models.CharField(max_length=100)


class Transfer(models.Model):
    account = models.ForeignKey(Account, models.PROTECT, related_name="transfers")
    entry = models.OneToOneField(Entry, models.PROTECT, related_name="transfer")
    payee = models.CharField(max_length=100)
    sort_code = models.CharField(max_length=8)
    account_number = models.CharField(max_length=8)
    amount = money()

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(amount__gt=0), name="transfer_is_positive")]


class File(models.Model):
    """What one service holds on a customer. `files.py` gives each its shape."""

    customer = models.ForeignKey(Customer, models.PROTECT, related_name="files", db_index=False)
    service = models.CharField(max_length=20)
    facts = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["customer", "service"], name="one_file_for_each_service")]


class Booking(models.Model):
    """A decision that the bank has recorded. One with no kind only closes its key."""

    idempotency_key = models.CharField(max_length=100, unique=True)
    customer = models.ForeignKey(Customer, models.PROTECT, null=True, related_name="bookings")
    kind = models.CharField(max_length=20, blank=True)
    terms = models.JSONField(default=dict)
    at = models.DateTimeField()

    class Meta:
        triggers = [pgtrigger.Protect(name="append_only", operation=pgtrigger.Update | pgtrigger.Delete)]

    def __str__(self) -> str:
        return f"B-{self.pk:06}"


class IdentityChange(models.Model):
    """A change to how a customer proves who they are, such as a new telephone number."""

    account = models.ForeignKey(Account, models.PROTECT, related_name="+")
    change = models.CharField(max_length=40)
    at = models.DateTimeField()


class CustomerAnswer(models.Model):
    """What a customer said when the bank asked whether their latest payments were theirs."""

    account = models.ForeignKey(Account, models.PROTECT, related_name="+")
    asked_by = models.CharField(max_length=20)
    made_the_payments = models.BooleanField()
    said = models.TextField()
    at = models.DateTimeField()


class AccountDecision(models.Model):
    """A freeze or a release. An account's latest one stands."""

    account = models.ForeignKey(Account, models.PROTECT, related_name="decisions")
    decision = models.CharField(max_length=10, choices=[("freeze", "Frozen"), ("release", "Released")])
    reason = models.TextField()
    at = models.DateTimeField()

    class Meta:
        triggers = [pgtrigger.Protect(name="append_only", operation=pgtrigger.Update | pgtrigger.Delete)]

    def __str__(self) -> str:
        return f"F-{self.pk:06}"


class Outage(models.Model):
    """Makes one of the bank's services fail for one customer, a set number of times."""

    customer = models.ForeignKey(Customer, models.CASCADE, related_name="+")
    service = models.CharField(max_length=20)
    failures_left = models.PositiveIntegerField()
