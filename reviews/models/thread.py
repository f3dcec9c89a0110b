"""Threads, the batches that start them, and the runs that callers and managers ask of them."""

import hmac
import secrets
from enum import IntEnum, StrEnum
from uuid import uuid4

import pgtrigger
from django.contrib.postgres.fields import ArrayField
from django.db import models

from ..domain.content import NOBODY, Classified
from ..domain.steps import UnfinishedStep
from ..domain.values import Json, canonical
from ..domain.versions import FIRST_VERSION, LONGEST_NAME
from .agent import Agent, Build
from .fields import OrderedJSONField, choices
from .person import Person
from .team import Team


class ThreadStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"
    FINISHED = "finished"
    CANCELLED = "cancelled"
    FAILED = "failed"


NOT_OVER = ~models.Q(status__in=[ThreadStatus.FINISHED.value, ThreadStatus.CANCELLED.value])


class Trouble(StrEnum):
    """Why a thread needs attention. From RETRYING on, it is still alive."""

    RAISED = "raised"
    STEP_LIMIT = "step_limit"
    TIME_LIMIT = "time_limit"
    GAVE_UP = "gave_up"
    GRAPH_CHANGED = "graph_changed"
    WRITTEN_ELSEWHERE = "written_elsewhere"
    MAY_HAVE_ACTED = "may_have_acted"
    NO_LONGER_ASKS = "no_longer_asks"
    KEEPS_CHANGING = "keeps_changing"
    RETRYING = "retrying"
    STALE = "stale"
    PARKED = "parked"
    NOT_TAKEN = "not_taken"
    NOT_REPORTED = "not_reported"
    OUTCOME_UNKNOWN = "outcome_unknown"


UNSETTLED = (Trouble.NOT_REPORTED, Trouble.OUTCOME_UNKNOWN)
"""The troubles of a request whose answer was taken. A person must find out whether its agent acted."""


class Hold(StrEnum):
    """Why work that is ready is not being done."""

    STOP = "stop"
    STAGE = "stage"
    PARKED = "parked"
    BATCH = "batch"
    """Its batch is paused, and it has yet to start."""


class Precedence(IntEnum):
    """The order in which workers take threads that have work. The lowest goes first."""

    DELIVERY = 0
    SINGLE = 1
    BATCH = 2


class Acting(StrEnum):
    """How a thread stands from the delivery of anything but a rejection until it next pauses or ends."""

    RECORDED = "recorded"
    """Each step is recorded before it begins."""
    UNRECORDED = "unrecorded"
    """Any step may have begun without a record: after a restore, or under a release that kept none."""


def new_salt() -> bytes:
    return secrets.token_bytes(32)


class Batch(models.Model):
    """The threads that one `merehaven start` began."""

    classified = Classified(content=("name",), belongs_to=NOBODY)

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="batches")
    name = models.CharField(max_length=200, blank=True)
    """Its label, or else the name of its file."""
    created_at = models.DateTimeField()
    paused_at = models.DateTimeField(null=True)
    cancelled_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name_plural = "batches"

    def __str__(self) -> str:
        return f"B-{self.pk.hex[:8]}"

    def get_absolute_url(self) -> str:
        return f"/batches/{self.pk}/"


THREAD_CHANNEL = "merehaven_threads"
"""PostgreSQL announces a thread's id here when it has a new event, has no work left, or is a request just decided."""

_ANNOUNCE_CHANGE = f"""
    IF NEW.status <> OLD.status AND NEW.batch_id IS NULL THEN
        INSERT INTO reviews_threadevent (thread_id, kind, data)
        VALUES (NEW.id, 'status', json_build_object('status', NEW.status));
    END IF;
    PERFORM pg_notify('{THREAD_CHANNEL}', NEW.id::text);
    RETURN NULL;
"""


class Thread(models.Model):
    classified = Classified(
        content=(
            "subject",
            "reference",
            "context",
            "configurable",
            "salt",
            "request_digest",
            "values",
            "cause",
            "cancelling",
            "unfinished_steps",
        ),
        not_content=(
            "version",
            "graph_thread_id",
            "idempotency_key",
            "position",
            "waits_at",
            "refusals",
            "attempts",
            "misses",
            "retries",
            "precedence",
        ),
        belongs_to="pk",
    )

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="threads")
    version = models.CharField(max_length=LONGEST_NAME, default=FIRST_VERSION, db_default=FIRST_VERSION)
    """The name of the agent's version that runs it, for life."""
    graph_thread_id = models.CharField(max_length=200)
    """LangGraph's id for it. The same as `id`, unless someone else started it on an Agent Server."""
    team = models.ForeignKey(Team, models.PROTECT, related_name="+")
    status = models.CharField(max_length=16, choices=choices(ThreadStatus), default=ThreadStatus.QUEUED.value)
    subject = models.CharField(max_length=200, blank=True)
    started_by = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+")
    requested_by = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+")
    forked_from = models.ForeignKey("self", models.PROTECT, null=True, related_name="forks")
    batch = models.ForeignKey(Batch, models.PROTECT, null=True, related_name="threads", db_index=False)
    reference = models.CharField(max_length=200, blank=True)
    """The caller's own id for it."""
    context = OrderedJSONField(null=True)
    configurable = OrderedJSONField(default=dict)
    """LangGraph keeps neither of these two for a thread, so they are given to each of its runs."""
    is_streamed = models.BooleanField(default=False)
    """Whether a caller wants its tokens as they come, so that its chat models are asked to stream."""
    salt = models.BinaryField(default=new_salt)
    """Keys every digest stored about this thread, so that erasing it leaves them unguessable."""
    idempotency_key = models.CharField(max_length=64, blank=True)
    """A digest. Erasure replaces it with one under the secret key, so that a repeated request still finds it."""
    request_digest = models.CharField(max_length=64, blank=True)
    values = OrderedJSONField(null=True)
    """The state when the thread last paused or ended."""
    position = models.CharField(max_length=64, blank=True)
    waits_at = ArrayField(models.TextField(), default=list)
    """The nodes that were still to run at that position. If one vanishes, the graph has changed."""
    trouble = models.CharField(max_length=24, choices=choices(Trouble), blank=True)
    cause = models.TextField(blank=True)
    cancelling = models.TextField(blank=True)
    """While it is being cancelled and its code may still run: the cause that it will be given."""
    held_by = models.CharField(max_length=8, choices=choices(Hold), blank=True)
    refusals = models.PositiveSmallIntegerField(default=0)
    """How many automatic refusals it has had in a row."""
    outcome_unknown = models.BooleanField(default=False)
    """Set while it waits for a reconciliation, which nothing may void."""
    acting = models.CharField(max_length=16, choices=choices(Acting), blank=True)
    unfinished_steps = OrderedJSONField(default=list)
    """Steps that began under an approval and did not finish, with what a person has found of each."""
    restored_from = models.DateTimeField(null=True)
    """When the backup was made, if the thread was unfinished in one that has been restored."""
    needs_reading = models.BooleanField(default=False)
    """Something other than our worker may have changed what the thread waits for."""
    remote_updated_at = models.DateTimeField(null=True)
    wake_at = models.DateTimeField(null=True)
    """Set while there is work to do: when that work became due, or will."""
    precedence = models.PositiveSmallIntegerField(default=Precedence.SINGLE.value)
    retry_at = models.DateTimeField(null=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    """Tries at the current run or delivery."""
    misses = models.PositiveSmallIntegerField(default=0)
    """How often in a row its Agent Server has failed to answer for this thread alone."""
    retries = models.PositiveSmallIntegerField(default=0)
    """How often a person has asked for another try."""
    created_at = models.DateTimeField()
    updated_at = models.DateTimeField()
    pruned_at = models.DateTimeField(null=True)
    """When its checkpoints were deleted. It can never run again."""
    trimmed_at = models.DateTimeField(null=True)
    """When all but its latest checkpoints were last deleted."""
    erased_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["agent", "graph_thread_id"], name="graph_thread_unique"),
            models.UniqueConstraint(
                fields=["idempotency_key"], condition=~models.Q(idempotency_key=""), name="thread_key_unique"
            ),
        ]
        indexes = [
            models.Index(fields=["wake_at"], condition=models.Q(wake_at__isnull=False), name="thread_wake"),
            models.Index(fields=["created_at", "id"], condition=~models.Q(trouble=""), name="thread_trouble"),
            models.Index(fields=["created_at", "id"], name="thread_created"),
            models.Index(fields=["agent"], condition=~models.Q(held_by=""), name="thread_held"),
            models.Index(fields=["updated_at"], condition=models.Q(pruned_at=None), name="thread_to_prune"),
            models.Index(fields=["updated_at"], condition=models.Q(erased_at=None), name="thread_to_expire"),
            models.Index(fields=["agent", "version"], condition=NOT_OVER, name="thread_version"),
            models.Index(fields=["subject"], name="thread_subject"),
            models.Index(fields=["reference"], condition=~models.Q(reference=""), name="thread_reference"),
            models.Index(fields=["batch", "status"], condition=models.Q(batch__isnull=False), name="thread_batch"),
            models.Index(
                fields=["agent", "precedence", "wake_at"], condition=models.Q(wake_at__isnull=False), name="thread_due"
            ),
        ]
        triggers = [
            pgtrigger.Trigger(
                name="announce_change",
                when=pgtrigger.After,
                operation=pgtrigger.Update,
                condition=pgtrigger.Q(old__status__df=pgtrigger.F("new__status"))
                | pgtrigger.Q(old__wake_at__isnull=False, new__wake_at__isnull=True),
                func=_ANNOUNCE_CHANGE,
            )
        ]

    def __str__(self) -> str:
        return f"T-{self.pk.hex[:8]}"

    def get_absolute_url(self) -> str:
        return f"/threads/{self.pk}/"

    @property
    def build(self) -> Build:
        return self.agent.build_of(self.version)

    @property
    def is_on_stable_version(self) -> bool:
        return self.version == self.agent.stable_version

    @property
    def unfinished(self) -> list[UnfinishedStep]:
        return [UnfinishedStep.model_validate(step) for step in self.unfinished_steps]

    @property
    def is_at_rest(self) -> bool:
        """Whether nothing more will happen to it until a person or a caller acts."""
        return self.wake_at is None and self.status not in (ThreadStatus.QUEUED, ThreadStatus.RUNNING)

    def digest(self, value: Json) -> str:
        return hmac.new(bytes(self.salt), canonical(value), "sha256").hexdigest()


class RunKind(StrEnum):
    INPUT = "input"
    CONTINUE = "continue"
    ASK_AGAIN = "ask_again"
    WAIVE = "waive"
    """Go on past a question that its node no longer asks."""
    FORK = "fork"


class RunStatus(StrEnum):
    QUEUED = "queued"
    BEGUN = "begun"
    DONE = "done"
    DROPPED = "dropped"


class Run(models.Model):
    """A reason to run a thread that is not a delivery."""

    classified = Classified(content=("input",), not_content=("position",), belongs_to="thread")

    thread = models.ForeignKey(Thread, models.PROTECT, related_name="runs")
    kind = models.CharField(max_length=16, choices=choices(RunKind), default=RunKind.INPUT.value)
    status = models.CharField(max_length=16, choices=choices(RunStatus), default=RunStatus.QUEUED.value)
    input = OrderedJSONField(null=True)
    position = models.CharField(max_length=64, blank=True)
    created_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["thread"], condition=models.Q(status="begun"), name="one_begun_run")
        ]
