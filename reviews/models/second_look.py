"""A second person's opinion of a decision that has been made. Their words are in its receipts."""

from enum import StrEnum
from uuid import uuid4

from django.db import models

from .decision import Decision
from .fields import choices
from .person import Person
from .team import Team


class LookStatus(StrEnum):
    WAITING = "waiting"
    AGREED = "agreed"
    DISPUTED = "disputed"
    UPHELD = "upheld"
    """A manager found the first decision right."""
    FAULTED = "faulted"


class SecondLook(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    decision = models.OneToOneField(Decision, models.PROTECT, related_name="second_look")
    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    is_for_retraining = models.BooleanField(default=False)
    status = models.CharField(max_length=16, choices=choices(LookStatus), default=LookStatus.WAITING.value)
    person = models.ForeignKey(Person, models.PROTECT, null=True, related_name="second_looks")
    """Who holds it, and then who gave the opinion."""
    held_until = models.DateTimeField(null=True)
    created_at = models.DateTimeField()

    class Meta:
        indexes = [
            models.Index(
                fields=["status", "team", "created_at"],
                condition=models.Q(status__in=["waiting", "disputed"]),
                name="second_look_open",
            )
        ]

    def get_absolute_url(self) -> str:
        return f"/quality/second-looks/{self.pk}/"
