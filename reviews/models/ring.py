"""The built-in broker's messages. The table is unlogged, so no commit waits for the disk and a crash empties it."""

from django.db import models
from django.db.models.functions import Now


class Ring(models.Model):
    queue = models.TextField()
    message = models.TextField()
    sent_at = models.DateTimeField(db_default=Now())
