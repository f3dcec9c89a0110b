"""What the processes of one installation tell each other: keys, heartbeats, counts and queued tasks."""

from enum import StrEnum

from django.db import models
from django.db.models.functions import Now

from ..domain.content import Classified
from .agent import Agent
from .fields import choices


class Deployment(models.Model):
    """One row: the latest `prepare`. A machine whose keys differ from its keys may not join."""

    classified = Classified(not_content=("secret_key_digest", "log_name"))

    prepared_at = models.DateTimeField()
    secret_key_digest = models.CharField(max_length=64)
    log_name = models.TextField()


class Part(StrEnum):
    WORKER = "worker"
    SCHEDULER = "scheduler"
    BROKER = "broker"


class Heartbeat(models.Model):
    """When a process was last alive. The broker's is written by whichever worker gets the scheduler's test task."""

    classified = Classified(not_content=("process",))

    part = models.CharField(max_length=16, choices=choices(Part))
    process = models.TextField()
    seen_at = models.DateTimeField()
    """By the database's clock, which every machine shares."""
    alive_since = models.DateTimeField(db_default=Now())
    """When its latest unbroken run of beats began."""
    has_stopped = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["part", "process"], name="one_heartbeat_each")]


class Tally(models.Model):
    """How often something has been tried in a window of time."""

    classified = Classified(not_content=("key", "count"))

    key = models.TextField(primary_key=True)
    count = models.BigIntegerField()
    ends_at = models.DateTimeField()


class ModelUsage(models.Model):
    """The tokens that one hosted agent has sent to one language model, or received from it, in all."""

    classified = Classified(not_content=("model", "direction", "tokens"))

    agent = models.ForeignKey(Agent, models.PROTECT, related_name="+", db_index=False)
    model = models.TextField()
    direction = models.CharField(max_length=8)
    tokens = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "model", "direction"], name="one_usage_each")]


class BrokerMessage(models.Model):
    """A message of the built-in broker. The table is unlogged: no commit waits for it, and a crash empties it."""

    classified = Classified(not_content=("queue", "message"))

    queue = models.TextField()
    message = models.TextField()
    sent_at = models.DateTimeField(db_default=Now())

    class Meta:
        db_table = "reviews_ring"
