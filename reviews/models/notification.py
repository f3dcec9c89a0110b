"""Things that one person should know. They hold our own words and a link, never customer data."""

from django.db import models

from .person import Person
from .review import Review


class Notification(models.Model):
    person = models.ForeignKey(Person, models.PROTECT, related_name="notifications", db_index=False)
    review = models.ForeignKey(Review, models.PROTECT, null=True, related_name="+", db_index=False)
    text = models.TextField()
    created_at = models.DateTimeField()
    read_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["person", "id"], condition=models.Q(read_at=None), name="notification_unread")]
