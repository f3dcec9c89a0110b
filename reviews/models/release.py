"""An agent's versions, and the canary that tries one against another."""

from enum import StrEnum
from uuid import uuid4

from django.db import models

from ..domain.agent_settings import AgentSettings
from ..domain.content import NOBODY, Classified
from ..domain.versions import LONGEST_NAME, graph_key
from .agent import BUILD_FIELDS, Agent, Build
from .fields import choices
from .person import Person
from .thread import Thread

STEPS = (5, 25, 50, 100)
"""The percentages of new threads that a candidate gets, in turn."""


class Version(Build):
    """One deployed build of an agent: a project's graph, or an assistant on its Agent Server."""

    classified = Classified(not_content=(*BUILD_FIELDS, "name", "graph_id", "assistant_id"))

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="versions", db_index=False)
    name = models.CharField(max_length=LONGEST_NAME)
    graph_id = models.CharField(max_length=200)
    assistant_id = models.CharField(max_length=200, blank=True)
    """Empty for a hosted version, and for the default assistant of a remote agent's own graph."""
    has_been_stable = models.BooleanField(default=False)
    created_at = models.DateTimeField()
    retired_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "name"], name="one_version_of_a_name")]

    def __str__(self) -> str:
        return f"version {self.name}"

    @property
    def key(self) -> str:
        return graph_key(self.agent.name, self.name)

    @property
    def is_stable(self) -> bool:
        return self.name == self.agent.stable_version

    @property
    def settings(self) -> AgentSettings:
        """A remote agent's settings are an admin's, and hold for all its versions."""
        return super().settings if self.agent.is_hosted else self.agent.settings


class CanaryStatus(StrEnum):
    RUNNING = "running"
    ROLLED_BACK = "rolled_back"
    RELEASED = "released"


class Canary(models.Model):
    classified = Classified(content=("message",), not_content=("percent", "cause"), belongs_to=NOBODY)

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="canaries")
    stable = models.ForeignKey(Version, models.PROTECT, related_name="+", db_index=False)
    candidate = models.ForeignKey(Version, models.PROTECT, related_name="+", db_index=False)
    percent = models.PositiveSmallIntegerField()
    status = models.CharField(max_length=16, choices=choices(CanaryStatus), default=CanaryStatus.RUNNING.value)
    started_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)
    ended_by = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+", db_index=False)
    cause = models.TextField(blank=True)
    """Why it rolled back by itself, in our own words."""
    message = models.TextField(blank=True)
    """Why a person ended it."""

    class Meta:
        verbose_name_plural = "canaries"
        constraints = [
            models.UniqueConstraint(fields=["agent"], condition=models.Q(status="running"), name="one_running_canary"),
            models.CheckConstraint(condition=models.Q(percent__in=STEPS), name="canary_is_at_a_step"),
            models.CheckConstraint(condition=~models.Q(stable=models.F("candidate")), name="canary_has_two_versions"),
        ]


class ReleaseRequest(models.Model):
    """One admin's request to give a version more threads, until a second confirms it or anyone withdraws it."""

    classified = Classified(content=("message",), not_content=("percent",), belongs_to=NOBODY)

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    agent = models.OneToOneField(Agent, models.PROTECT, related_name="release_request")
    version = models.ForeignKey(Version, models.PROTECT, related_name="+", db_index=False)
    percent = models.PositiveSmallIntegerField(null=True)
    """None to make it the stable version."""
    message = models.TextField()
    requested_by = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)
    requested_at = models.DateTimeField()

    @property
    def wish(self) -> str:
        if self.percent is None:
            return f"make {self.version} of {self.agent} the stable one"
        return f"send {self.percent}% of new threads to {self.version} of {self.agent}"


class Pilot(models.Model):
    """A subject or a requester whose new threads all go to the candidate."""

    classified = Classified(content=("subject",), belongs_to=NOBODY, deletes_row=True)

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    canary = models.ForeignKey(Canary, models.PROTECT, related_name="pilots")
    subject = models.CharField(max_length=200, blank=True)
    requester = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+", db_index=False)


class CanaryThread(models.Model):
    """A thread that began during a canary: the side that it was given to, and how it has fared."""

    classified = Classified(not_content=("percent", "seconds", "tokens"))

    thread = models.OneToOneField(Thread, models.PROTECT, primary_key=True, related_name="+")
    canary = models.ForeignKey(Canary, models.PROTECT, related_name="threads")
    percent = models.PositiveSmallIntegerField()
    is_candidate = models.BooleanField()
    is_pilot = models.BooleanField(default=False)
    was_refused = models.BooleanField(default=False)
    """The candidate would not take its input. That counts as a failure, and the stable version ran it."""
    has_run = models.BooleanField(default=False)
    has_asked = models.BooleanField(default=False)
    has_failed = models.BooleanField(default=False)
    has_unknown_outcome = models.BooleanField(default=False)
    overridden = models.BooleanField(null=True)
    """Whether any of its proposals was edited or rejected. None until one is decided."""
    overridden_though_allowed = models.BooleanField(null=True)
    """The same, for the proposals that a bounded agent's allow rules match, which `overridden` leaves out."""
    seconds = models.FloatField(default=0)
    """How long the agent has worked on it, without the waits for people."""
    tokens = models.BigIntegerField(default=0)
