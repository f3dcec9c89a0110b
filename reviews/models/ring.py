"""The built-in broker's messages. The table is unlogged, so no commit waits for the disk and a crash empties it."""

from django.db import models


class Ring(models.Model):
    queue = models.TextField()
    message = models.TextField()
