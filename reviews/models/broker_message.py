"""The built-in broker's messages. The table is unlogged, so no commit waits for the disk and a crash empties it."""

from django.db import models
from django.db.models.functions import Now

from ..domain.content import Classified


class BrokerMessage(models.Model):
    classified = Classified(not_content=("queue", "message"))

    queue = models.TextField()
    message = models.TextField()
    sent_at = models.DateTimeField(db_default=Now())

    class Meta:
        db_table = "reviews_ring"
