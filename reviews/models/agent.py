"""Agents, and the Agent Servers that run the remote ones."""

from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from functools import cached_property
from uuid import uuid4

from django.conf import settings
from django.db import models

from ..domain.agent_settings import AgentSettings
from ..domain.amounts import short_money
from ..domain.content import NOBODY, Classified
from ..domain.displays import ActionDisplay
from ..domain.mappings import AnswerMapping
from ..domain.versions import FIRST_VERSION, LONGEST_NAME
from ..domain.words import counted, listed
from .fields import OrderedJSONField, choices
from .person import Person

_REMOTE_RUNS_AT_ONCE = 50
"""Each is followed by polling its Agent Server, which has a queue of its own."""


class Stage(StrEnum):
    INSPECT = "inspect"
    SHADOW = "shadow"
    ASSISTED = "assisted"
    BOUNDED = "bounded"

    @property
    def height(self) -> int:
        return list(Stage).index(self)

    @property
    def meaning(self) -> str:
        return _MEANINGS[self]


_MEANINGS = {
    Stage.INSPECT: "Its requests are visible. Nobody decides them, and nothing is delivered.",
    Stage.SHADOW: "Decisions are recorded, but the agent is always told no, or left paused if it cannot be.",
    Stage.ASSISTED: "People approve everything. Allow rules only record what they would have done.",
    Stage.BOUNDED: "Allow rules act, within a daily count and value.",
}


class Server(models.Model):
    classified = Classified(not_content=("url", "api_key_variable", "older_pauses", "failures", "cause"))

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    url = models.CharField("address", max_length=500, unique=True)
    api_key_variable = models.CharField(
        "API key variable",
        max_length=100,
        blank=True,
        help_text="The name of the environment variable that holds its API key. The key is never stored.",
    )
    is_active = models.BooleanField("active", default=True)
    poll_at = models.DateTimeField(null=True, editable=False)
    seen_until = models.DateTimeField(null=True, editable=False)
    """By the server's own clock: every thread last updated before this has been noticed."""
    ignores_before = models.DateTimeField(null=True, editable=False)
    """Threads that last changed before this are not taken in, until an admin fetches them."""
    older_pauses = models.PositiveIntegerField(default=0, editable=False)
    """How many paused threads that leaves out."""
    audited_at = models.DateTimeField(null=True, editable=False)
    reached_at = models.DateTimeField("last reached", null=True, editable=False)
    failures = models.PositiveIntegerField(default=0, editable=False)
    cause = models.TextField(blank=True, editable=False)

    class Meta:
        ordering = ["url"]
        verbose_name = "Agent Server"

    def __str__(self) -> str:
        return self.url

    def ignores(self, updated_at: datetime) -> bool:
        return self.ignores_before is not None and updated_at < self.ignores_before


class Bounds(models.Model):
    """How much allow rules may approve in a day, at the bounded stage."""

    daily_count = models.PositiveIntegerField(default=0, editable=False)
    daily_values = models.JSONField(default=dict, editable=False)
    """Decimal text by currency. Rules approve nothing in any other currency."""

    class Meta:
        abstract = True

    @property
    def bounds(self) -> str:
        values = _as_money(self.daily_values)
        worth = f"worth {listed(values, 'and')} in all" if values else "none of them with a known amount"
        return f"{counted(self.daily_count, 'action')} a day, {worth}"


BUILD_FIELDS = ("input_schema", "input_fields", "context_schema", "project", "checkpoint_expiry", "declared")


class Build(models.Model):
    """What each version of an agent has of its own. The agent holds a copy of its stable version's."""

    is_available = models.BooleanField("available", default=True)
    """False while its graph is missing from the configuration. Its threads wait for it."""
    input_schema = OrderedJSONField(default=dict, editable=False)
    """What input is checked against."""
    input_fields = OrderedJSONField(default=dict, editable=False)
    """Its input's keys and their JSON types, by which a batch file's columns are read."""
    context_schema = OrderedJSONField(default=dict, editable=False)
    """What a thread's context is checked against."""
    project = models.CharField(max_length=200, blank=True, editable=False)
    """For a hosted agent: the name of its project."""
    checkpoint_expiry = OrderedJSONField(null=True, editable=False)
    """`checkpointer.ttl` from its `langgraph.json`."""
    declared = OrderedJSONField(default=dict, editable=False)
    """Its entry in `merehaven.json` or, unless it is hosted, what an admin has set in place of that."""

    class Meta:
        abstract = True

    @property
    def settings(self) -> AgentSettings:
        return AgentSettings.model_validate(self.declared)


class Agent(Bounds, Build):
    classified = Classified(
        not_content=(
            *BUILD_FIELDS,
            "daily_count",
            "daily_values",
            "name",
            "title",
            "purpose",
            "owner",
            "graph_id",
            "stable_version",
            "displays",
            "store",
        )
    )

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    name = models.CharField(max_length=200, unique=True)
    title = models.CharField(max_length=200)
    purpose = models.TextField(blank=True)
    owner = models.CharField(max_length=200, blank=True, help_text="The person or team that answers for it.")
    server = models.ForeignKey(Server, models.PROTECT, null=True, blank=True, related_name="agents")
    """Set for a remote agent."""
    service = models.ForeignKey(Person, models.PROTECT, null=True, editable=False, related_name="+")
    """Set for an external agent: the service that sends its requests."""
    graph_id = models.CharField(max_length=200)
    stable_version = models.CharField(
        max_length=LONGEST_NAME, default=FIRST_VERSION, db_default=FIRST_VERSION, editable=False
    )
    canary = models.ForeignKey("Canary", models.PROTECT, null=True, editable=False, related_name="+", db_index=False)
    """The one that is running."""
    stage = models.CharField(max_length=16, choices=choices(Stage), default=Stage.ASSISTED.value)
    stage_since = models.DateTimeField(null=True, editable=False)
    safe_to_replay = models.BooleanField(
        default=False, help_text="Nothing that it does before a pause has a side effect. Allows forking."
    )
    store = models.CharField(max_length=32, blank=True, editable=False)
    """For a hosted agent: the part of the store that it shares with the other graphs of its project."""
    displays = OrderedJSONField(null=True, editable=False)
    """How admins have said that its actions are shown, by the action's name."""
    policy = models.ForeignKey("Policy", models.PROTECT, null=True, editable=False, related_name="+")
    """The version in force. None only while the agent is being registered."""

    class Meta:
        ordering = ["title"]

    def __str__(self) -> str:
        return self.title

    @property
    def is_external(self) -> bool:
        """Whether it runs wherever its owner likes, and sends requests."""
        return self.service_id is not None

    @property
    def is_hosted(self) -> bool:
        return self.server_id is None and not self.is_external

    @property
    def lower_stages(self) -> list[Stage]:
        """The stages below its own, nearest first."""
        return list(Stage)[: Stage(self.stage).height][::-1]

    @property
    def releases_url(self) -> str:
        return f"/releases/{self.pk}/"

    @cached_property
    def hides_routes(self) -> bool:
        """Whether the name of a proposal's model could tell a reviewer which side of a canary it is from."""
        return self.canaries.filter(stable__retired_at=None, candidate__retired_at=None).exists()

    def build_of(self, version: str) -> Build:
        """What is known of one of its versions. For the stable one that takes no query."""
        return self if version == self.stable_version else self.versions.get(name=version)

    def display_of(self, action_name: str) -> ActionDisplay:
        """How one of its actions is shown. Its author's word comes before an admin's.

        A candidate's word counts only for an action of its own, so that it does not give its reviews away.
        """
        given = (self.displays or {}) | self.declared.get("actions", {})
        if action_name not in given and self.canary:
            given = self.canary.candidate.declared.get("actions", {})
        return ActionDisplay.model_validate(given.get(action_name, {}))

    @property
    def runs_at_once(self) -> int:
        """The most of its threads that may run at one time, on all workers together."""
        usual = _REMOTE_RUNS_AT_ONCE if self.server_id else settings.MEREHAVEN_RUNS_AT_ONCE
        return self.settings.runs_at_once or usual

    def answer_mappings_of(self, version: str) -> list[AnswerMapping]:
        """The policy's comes first, so that `merehaven.json` can never set it aside."""
        own = self.policy.answer_mapping if self.policy else None
        return [*([own] if own else []), *self.build_of(version).settings.answer_mappings]


class Promotion(Bounds):
    """One admin's request to trust an agent more, until a second confirms it or anyone withdraws it."""

    classified = Classified(content=("message",), not_content=("daily_count", "daily_values"), belongs_to=NOBODY)

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    agent = models.OneToOneField(Agent, models.PROTECT, related_name="promotion")
    stage = models.CharField(max_length=16, choices=choices(Stage))
    message = models.TextField()
    requested_by = models.ForeignKey(Person, models.PROTECT, related_name="+")
    requested_at = models.DateTimeField()


class Spend(models.Model):
    """What allow rules have approved for one agent on one day. Its lock makes the bounds hold."""

    classified = Classified(not_content=("day", "count", "values"))

    agent = models.ForeignKey(Agent, models.PROTECT, related_name="+", db_index=False)
    day = models.DateField()
    count = models.PositiveIntegerField(default=0)
    values = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "day"], name="one_spend_a_day")]

    def __str__(self) -> str:
        return listed([counted(self.count, "action"), *_as_money(self.values)], "and")


def _as_money(values: dict[str, str]) -> list[str]:
    return [short_money(Decimal(value), currency) for currency, value in sorted(values.items())]
