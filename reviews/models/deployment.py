"""What the processes of one installation tell each other: keys, heartbeats, leases, events and queued tasks."""

from enum import StrEnum
from uuid import uuid4

from django.db import models
from django.db.models.functions import Now

from ..domain.content import Classified
from .agent import Agent
from .fields import OrderedJSONField, choices
from .thread import Thread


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

    classified = Classified(not_content=("process", "projects"))

    part = models.CharField(max_length=16, choices=choices(Part))
    process = models.TextField()
    seen_at = models.DateTimeField()
    """By the database's clock, which every machine shares."""
    alive_since = models.DateTimeField(db_default=Now())
    """When its latest unbroken run of beats began."""
    has_stopped = models.BooleanField(default=False)
    projects = OrderedJSONField(default=list)
    """For a worker: a ProjectReport of each project that it has."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["part", "process"], name="one_heartbeat_each")]


class Lease(models.Model):
    """The right to run one thread. `runtime/leases.py` has the rules."""

    classified = Classified(not_content=("holder", "host", "pid", "precedence"))

    thread = models.OneToOneField(Thread, models.DO_NOTHING, primary_key=True, db_constraint=False)
    """An evaluation's trial has a lease and no row, hence no constraint."""
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="+", db_index=False, db_constraint=False)
    token = models.UUIDField()
    precedence = models.PositiveSmallIntegerField()
    holder = models.BigIntegerField()
    """The key of an advisory lock, which the holding process keeps for as long as it is connected."""
    host = models.TextField()
    pid = models.IntegerField()
    renewed_at = models.DateTimeField(db_default=Now())


class ThreadEvent(models.Model):
    """A token, a step or a change of status, kept a few minutes for event streams. The table is unlogged."""

    classified = Classified(content=("data",), not_content=("kind",), belongs_to="thread", deletes_row=True)

    thread = models.ForeignKey(Thread, models.DO_NOTHING, related_name="events", db_constraint=False)
    kind = models.CharField(max_length=16)
    data = OrderedJSONField()
    at = models.DateTimeField(db_default=Now())


class HistoryRequest(models.Model):
    """A page asking a worker for a hosted thread's history, which only its project can read. The table is unlogged."""

    classified = Classified(content=("reply",), not_content=("limit",), belongs_to="thread", deletes_row=True)

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    thread = models.ForeignKey(Thread, models.DO_NOTHING, related_name="+", db_constraint=False)
    limit = models.PositiveIntegerField()
    reply = models.BinaryField(null=True)
    asked_at = models.DateTimeField(db_default=Now())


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
