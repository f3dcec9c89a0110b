"""Receipts, which never change and hold no content, and their details, which hold it and can be erased."""

import json
from enum import StrEnum
from functools import cached_property

import pgtrigger
from django.db import models

from ..domain.values import JsonObject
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
    POLICY = "policy"
    AGENT = "agent"
    ACCESS = "access"
    CHECKLIST = "checklist"


class ActorType(StrEnum):
    PERSON = "person"
    POLICY = "policy"
    AGENT = "agent"
    SYSTEM = "system"
    OPERATOR = "operator"
    """Whoever runs commands on the machine."""


class Receipt(models.Model):
    """`body` is the receipt. The other columns repeat parts of it for searching."""

    id = models.UUIDField(primary_key=True)
    body = models.BinaryField()
    kind = models.CharField(max_length=16, choices=choices(ReceiptKind))
    at = models.DateTimeField()
    sequence = models.BigIntegerField(
        unique=True, db_default=models.Func(models.Value("receipt_sequence"), function="nextval")
    )
    """The order of writing, which is not quite the order of committing."""
    actor_type = models.CharField(max_length=16, choices=choices(ActorType))
    actor = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+")
    agent = models.ForeignKey(Agent, models.PROTECT, null=True, related_name="+", db_index=False)
    thread = models.ForeignKey(Thread, models.PROTECT, null=True, related_name="receipts")
    review = models.ForeignKey(Review, models.PROTECT, null=True, related_name="receipts")
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="+", db_index=False)

    class Meta:
        indexes = [
            models.Index(fields=["kind", "sequence"], name="receipt_kind"),
            models.Index(fields=["agent", "sequence"], name="receipt_agent"),
        ]
        triggers = append_only()

    @cached_property
    def content(self) -> JsonObject | None:
        """None once the details have been erased."""
        details = getattr(self, "details", None)
        return None if details is None else dict(json.loads(bytes(details.body)))

    @property
    def summary(self) -> str:
        return "Details erased" if self.content is None else str(self.content["summary"])

    @property
    def actor_name(self) -> str:
        return self.actor.username if self.actor else self.actor_type


class Details(models.Model):
    receipt = models.OneToOneField(Receipt, models.PROTECT, primary_key=True, related_name="details")
    salt = models.BinaryField()
    body = models.BinaryField()

    class Meta:
        verbose_name_plural = "details"
        triggers = [pgtrigger.Protect(name="never_rewritten", operation=pgtrigger.Update), never_truncated()]
