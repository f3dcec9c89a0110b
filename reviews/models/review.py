"""Reviews: the rows of the queue."""

from enum import StrEnum
from functools import cached_property
from uuid import uuid4

import pgtrigger
from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.db import models

from ..domain.snapshots import Snapshot
from ..domain.urgency import Band, Priority, Risk
from .agent import Agent
from .fields import OrderedJSONField, choices
from .pause import Pause
from .person import Person
from .policy import Policy
from .team import Team

QUEUE_ORDER = ("band", "priority", "risk", "due_at", "number")


class ReviewStatus(StrEnum):
    OPEN = "open"
    DECIDED = "decided"
    WITHDRAWN = "withdrawn"


class Review(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    number = models.BigIntegerField(
        unique=True, db_default=models.Func(models.Value("review_number"), function="nextval")
    )
    pause = models.ForeignKey(Pause, models.PROTECT, null=True, related_name="reviews", db_index=False)
    """None for a review that can reach no thread."""
    position = models.PositiveSmallIntegerField(default=0)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="reviews")
    policy = models.ForeignKey(Policy, models.PROTECT, related_name="+", db_index=False)
    status = models.CharField(max_length=16, choices=choices(ReviewStatus), default=ReviewStatus.OPEN.value)
    replaces = models.ForeignKey("self", models.PROTECT, null=True, related_name="replacements")

    team = models.ForeignKey(Team, models.PROTECT, related_name="+")
    assignee = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+")
    requested_by = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+", db_index=False)
    escalated_at = models.DateTimeField(null=True)

    band = models.SmallIntegerField(choices=choices(Band))
    priority = models.SmallIntegerField(choices=choices(Priority), default=Priority.NORMAL.value)
    risk = models.SmallIntegerField(choices=choices(Risk))
    due_at = models.DateTimeField()
    created_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True)

    # Content, which erasure clears.
    title = models.CharField(max_length=200)
    subject = models.CharField(max_length=200, blank=True)
    why = models.CharField(max_length=300, blank=True)
    amount = models.DecimalField(max_digits=30, decimal_places=6, null=True)
    currency = models.CharField(max_length=3, blank=True)
    frozen = OrderedJSONField(null=True)
    search = SearchVectorField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["pause", "position"], name="review_position_unique"),
            models.CheckConstraint(
                condition=models.Q(amount=None, currency="") | models.Q(amount__isnull=False, currency__gt=""),
                name="money_has_a_currency",
            ),
        ]
        indexes = [
            models.Index(fields=QUEUE_ORDER, condition=models.Q(status="open"), name="review_queue"),
            models.Index(
                fields=["band", "due_at"],
                condition=models.Q(status="open", band__gt=0),
                name="review_next_band",
            ),
            GinIndex(fields=["search"], name="review_search"),
        ]
        triggers = [
            pgtrigger.Protect(
                name="snapshot_is_frozen",
                operation=pgtrigger.Update,
                condition=pgtrigger.Q(new__frozen__df=pgtrigger.F("old__frozen"), new__frozen__isnull=False),
            ),
            pgtrigger.ReadOnly(name="same_pause", fields=["pause", "position"]),
            pgtrigger.FSM(
                name="never_reopened",
                field="status",
                transitions=[("open", "decided"), ("open", "withdrawn"), ("decided", "withdrawn")],
            ),
        ]

    def __str__(self) -> str:
        return f"R-{self.number}"

    def get_absolute_url(self) -> str:
        return f"/reviews/{self.pk}/"

    @cached_property
    def snapshot(self) -> Snapshot:
        return Snapshot.model_validate(self.frozen)
