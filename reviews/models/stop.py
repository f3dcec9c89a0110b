"""Stop switches that are on. Lifting one deletes its row; the receipts keep the history."""

from uuid import uuid4

from django.db import models

from .agent import Agent
from .person import Person


class Stop(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    agent = models.ForeignKey(Agent, models.PROTECT, null=True, related_name="+", db_index=False)
    """None stops every agent."""
    message = models.TextField()
    stopped_by = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+", db_index=False)
    stopped_at = models.DateTimeField()
    follows_restore = models.BooleanField(default=False)
    """Such a stop also holds polling and outgoing messages."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent"], nulls_distinct=False, name="one_stop_each")]

    @property
    def scope(self) -> str:
        return self.agent.title if self.agent else "Every agent"
