"""Receipts, which never change and hold no content, and their details, which hold it and can be erased."""

import json
from enum import StrEnum
from functools import cached_property

import pgtrigger
from django.db import models
from django.db.models.functions import Upper

from ..domain.content import Classified
from ..domain.values import JsonObject
from ..domain.words import label
from .agent import Agent
from .fields import append_only, choices, never_truncated
from .person import Person
from .review import Review
from .thread import Thread


class ReceiptKind(StrEnum):
    DECISION = "decision"
    DELIVERY = "delivery"
    EFFECT = "effect"
    OUTCOME = "outcome"
    WITHDRAWAL = "withdrawal"
    ASSIGNMENT = "assignment"
    COMMENT = "comment"
    INTERVENTION = "intervention"
    CONTROL = "control"
    HOLD = "hold"
    POLICY = "policy"
    AGENT = "agent"
    ACCESS = "access"
    CHECKLIST = "checklist"
    ERASURE = "erasure"
    EXPORT = "export"
    PROBE = "probe"
    OPINION = "opinion"
    """A blind view or a second look. Neither changes what happens."""


CONTROL_KINDS = ("policy", "agent", "access", "checklist", "control", "hold")


class ActorType(StrEnum):
    PERSON = "person"
    POLICY = "policy"
    AGENT = "agent"
    SYSTEM = "system"
    OPERATOR = "operator"
    """Whoever runs commands on the machine."""


_AUTHORS = {ActorType.AGENT.value: "Agent’s report", ActorType.SYSTEM.value: "Merehaven"}


class Receipt(models.Model):
    """`body` is the receipt. The other columns repeat parts of it for searching."""

    classified = Classified(not_content=("body", "sequence", "policy", "result"))

    id = models.UUIDField(primary_key=True)
    body = models.BinaryField()
    kind = models.CharField(max_length=16, choices=choices(ReceiptKind))
    at = models.DateTimeField()
    sequence = models.BigIntegerField(
        unique=True, db_default=models.Func(models.Value("receipt_sequence"), function="nextval")
    )
    """The order of writing, which is not quite the order of committing."""
    actor_type = models.CharField(max_length=16, choices=choices(ActorType))
    actor = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+", db_index=False)
    agent = models.ForeignKey(Agent, models.PROTECT, null=True, related_name="+", db_index=False)
    thread = models.ForeignKey(Thread, models.PROTECT, null=True, related_name="receipts")
    review = models.ForeignKey(Review, models.PROTECT, null=True, related_name="receipts")
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="+", db_index=False)
    policy = models.PositiveIntegerField(null=True)
    result = models.CharField(max_length=16, blank=True)
    """A decision's type, or the status of a delivery or an outcome. One of our own words, so it outlives erasure."""

    class Meta:
        indexes = [
            models.Index(fields=["kind", "sequence"], name="receipt_kind"),
            models.Index(fields=["at"], name="receipt_at"),
            models.Index(fields=["kind", "at"], name="receipt_kind_at"),
            models.Index(fields=["agent", "at"], name="receipt_agent"),
            models.Index(fields=["actor", "at"], condition=models.Q(actor__isnull=False), name="receipt_actor"),
            models.Index(fields=["policy", "at"], condition=models.Q(policy__isnull=False), name="receipt_policy"),
            models.Index(fields=["result", "at"], name="receipt_result"),
            models.Index(fields=["at"], condition=models.Q(actor_type="policy"), name="receipt_automatic"),
            models.Index(fields=["at"], condition=models.Q(kind__in=CONTROL_KINDS), name="receipt_control"),
        ]
        triggers = append_only()

    @cached_property
    def content(self) -> JsonObject | None:
        """The details, or None once they are gone. Damaged ones read as empty, so that the receipt still shows."""
        details = getattr(self, "details", None)
        try:
            return None if details is None else dict(json.loads(bytes(details.body)))
        except (ValueError, TypeError):
            return {}

    @property
    def summary(self) -> str:
        if self.content is None:
            return "Details erased" if hasattr(self, "erased") else "Details missing"
        return str(self.content.get("summary", "Details unreadable"))

    @property
    def author(self) -> str:
        if self.actor_type == ActorType.PERSON and self.actor:
            return self.actor.username
        return _AUTHORS.get(self.actor_type) or label(self.actor_type)

    @property
    def actor_name(self) -> str:
        return self.actor.username if self.actor else self.actor_type


class Details(models.Model):
    """`body` is the details. The columns after it repeat parts of it for searching, and are erased with it."""

    classified = Classified(
        content=("salt", "body", "customer", "amount", "currency"), belongs_to="receipt", deletes_row=True
    )

    receipt = models.OneToOneField(Receipt, models.PROTECT, primary_key=True, related_name="details")
    salt = models.BinaryField()
    body = models.BinaryField()
    customer = models.CharField(max_length=200, blank=True)
    amount = models.DecimalField(max_digits=30, decimal_places=6, null=True)
    currency = models.CharField(max_length=3, blank=True)

    class Meta:
        verbose_name_plural = "details"
        indexes = [
            models.Index(Upper("customer"), name="details_customer"),
            models.Index(fields=["amount"], condition=models.Q(amount__isnull=False), name="details_amount"),
        ]
        triggers = [pgtrigger.Protect(name="never_rewritten", operation=pgtrigger.Update), never_truncated()]


class Erased(models.Model):
    """An index from a receipt to the erasure receipt that names it. Only the latter's own details are proof."""

    receipt = models.OneToOneField(Receipt, models.PROTECT, primary_key=True, related_name="erased")
    by = models.ForeignKey(Receipt, models.PROTECT, related_name="+", db_index=False)

    class Meta:
        triggers = append_only()
