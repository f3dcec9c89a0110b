"""Working with others on a review: who has been asked about it, and whether it is on hold."""

from uuid import uuid4

from django.db import models

from ..domain.content import Classified
from .person import Person
from .receipt import Receipt
from .review import Review


class Enquiry(models.Model):
    """Someone has been asked about a review, or mentioned on it. The words are in the receipt."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    review = models.ForeignKey(Review, models.PROTECT, related_name="enquiries")
    person = models.ForeignKey(Person, models.PROTECT, related_name="enquiries")
    receipt = models.ForeignKey(Receipt, models.PROTECT, related_name="+", db_index=False)
    answered_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "question"

    def get_absolute_url(self) -> str:
        return f"/reviews/{self.review_id}/questions/{self.pk}/"


class OnHold(models.Model):
    """A review that its assignee has put aside. The row goes when the hold ends, and the receipts stay."""

    classified = Classified(not_content=("minutes_to_deadline", "minutes_to_step"))

    review = models.OneToOneField(Review, models.PROTECT, primary_key=True, related_name="on_hold")
    receipt = models.ForeignKey(Receipt, models.PROTECT, related_name="+", db_index=False)
    """It says who, and why."""
    until = models.DateTimeField(db_index=True)
    ends_on_reply = models.BooleanField()
    stops_deadline = models.BooleanField()
    minutes_to_deadline = models.FloatField(null=True)
    """The working time that was left, where the deadline is stopped and had not passed."""
    minutes_to_step = models.FloatField(null=True)
    """The same for its next escalation step."""
