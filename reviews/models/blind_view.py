"""A reviewer's own view of a case, formed before they saw the proposal. Their words are in its receipt."""

from enum import StrEnum

from django.db import models

from .fields import choices
from .person import Person
from .review import Review


class View(StrEnum):
    GRANT = "grant"
    REFUSE = "refuse"
    UNSURE = "unsure"


class BlindView(models.Model):
    review = models.ForeignKey(Review, models.PROTECT, related_name="blind_views", db_index=False)
    person = models.ForeignKey(Person, models.PROTECT, related_name="blind_views", db_index=False)
    view = models.CharField(max_length=8, choices=choices(View), blank=True)
    """Empty while the proposal is hidden from them."""
    agrees = models.BooleanField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["review", "person"], name="one_blind_view_each")]
        indexes = [models.Index(fields=["person"], condition=models.Q(view=""), name="blind_view_awaited")]
