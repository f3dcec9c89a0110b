"""What finds a review's duplicates and earlier cases."""

from django.db import models

from ..domain.content import Classified
from .review import Review


class ReviewKey(models.Model):
    """A digest of a review's identifying arguments, its counterparty or its subject. A probe has none."""

    classified = Classified(content=("key",), belongs_to="review", deletes_row=True)

    review = models.ForeignKey(Review, models.PROTECT, related_name="keys", db_index=False)
    key = models.UUIDField()
    opened_at = models.DateTimeField()
    """The review's, so that the latest cases are read from the index."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["review", "key"], name="review_key_unique")]
        indexes = [models.Index(fields=["key", "opened_at"], include=["review"], name="review_key_latest")]


class Unindexed(models.Model):
    """A review that an earlier release stored, until the sweeper has given it its keys and its search words.

    The highest id is indexed first: open reviews, and then the latest.
    """

    review = models.OneToOneField(Review, models.PROTECT, related_name="+")
