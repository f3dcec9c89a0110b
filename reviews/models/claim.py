"""Claims on reviews, and the drafts that outlive them."""

from datetime import datetime
from enum import StrEnum
from uuid import uuid4

from django.db import models

from ..domain.content import Classified
from .fields import OrderedJSONField, choices
from .person import Person
from .review import Review


class ClaimEnd(StrEnum):
    DECIDED = "decided"
    RELEASED = "released"
    SKIPPED = "skipped"
    EXPIRED = "expired"
    ESCALATED = "escalated"
    HANDED_OVER = "handed_over"
    ON_HOLD = "on_hold"
    STOOD_DOWN = "stood_down"
    TAKEN_BACK = "taken_back"
    WITHDRAWN = "withdrawn"


class Claim(models.Model):
    review = models.ForeignKey(Review, models.PROTECT, related_name="claims")
    person = models.ForeignKey(Person, models.PROTECT, related_name="claims", db_index=False)
    token = models.UUIDField(default=uuid4, unique=True)
    claimed_at = models.DateTimeField()
    expires_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)
    ended_by = models.CharField(max_length=16, choices=choices(ClaimEnd), blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["review"], condition=models.Q(ended_at=None), name="one_live_claim")
        ]
        indexes = [
            models.Index(fields=["expires_at"], condition=models.Q(ended_at=None), name="claim_expiry"),
            models.Index(fields=["person", "ended_at"], name="claim_person"),
        ]

    def is_live(self, now: datetime) -> bool:
        return self.ended_at is None and self.expires_at > now


class Draft(models.Model):
    """A review's form as one person last left it."""

    classified = Classified(content=("fields",), belongs_to="review", deletes_row=True)

    review = models.ForeignKey(Review, models.PROTECT, related_name="drafts", db_index=False)
    person = models.ForeignKey(Person, models.PROTECT, related_name="+")
    fields = OrderedJSONField()
    saved_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["review", "person"], name="one_draft_each")]
