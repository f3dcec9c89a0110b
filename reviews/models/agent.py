"""Agents, and the Agent Servers that run the remote ones."""

from enum import StrEnum
from uuid import uuid4

from django.db import models

from .fields import OrderedJSONField, choices


class Server(models.Model):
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
    audited_at = models.DateTimeField(null=True, editable=False)
    reached_at = models.DateTimeField("last reached", null=True, editable=False)
    failures = models.PositiveIntegerField(default=0, editable=False)
    cause = models.TextField(blank=True, editable=False)

    class Meta:
        ordering = ["url"]
        verbose_name = "Agent Server"

    def __str__(self) -> str:
        return self.url


class Stage(StrEnum):
    INSPECT = "inspect"
    SHADOW = "shadow"
    ASSISTED = "assisted"
    BOUNDED = "bounded"


class Agent(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    name = models.CharField(max_length=200, unique=True)
    title = models.CharField(max_length=200)
    purpose = models.TextField(blank=True)
    owner = models.CharField(max_length=200, blank=True, help_text="The person or team that answers for it.")
    server = models.ForeignKey(Server, models.PROTECT, null=True, blank=True, related_name="agents")
    """None for a hosted agent."""
    graph_id = models.CharField(max_length=200)
    is_available = models.BooleanField("available", default=True)
    """False while its graph is missing from the configuration. Its threads wait for it."""
    stage = models.CharField(max_length=16, choices=choices(Stage), default=Stage.ASSISTED.value)
    safe_to_replay = models.BooleanField(
        default=False, help_text="Nothing that it does before a pause has a side effect. Allows forking."
    )
    input_schema = OrderedJSONField(default=dict, editable=False)
    """What input is checked against."""
    input_fields = OrderedJSONField(default=dict, editable=False)
    """Its input's keys and their JSON types, by which a batch file's columns are read."""
    policy = models.ForeignKey("Policy", models.PROTECT, null=True, editable=False, related_name="+")
    """The version in force. None only while the agent is being registered."""

    class Meta:
        ordering = ["title"]

    def __str__(self) -> str:
        return self.title
