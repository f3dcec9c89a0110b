"""Alarms: findings that stay before managers until one of them clears it."""

from enum import StrEnum
from uuid import uuid4

from django.db import models

from ..domain.content import Classified
from .agent import Agent
from .fields import choices
from .person import Person
from .thread import Thread


class AlarmKind(StrEnum):
    UNAPPROVED_EFFECT = "unapproved_effect"
    UNVERIFIED_OUTCOME = "unverified_outcome"
    DEMOTION = "demotion"
    ROLLBACK = "rollback"
    NO_MANAGER = "no_manager"
    OVERRIDE_RATE = "override_rate"
    DAMAGED_LOG = "damaged_log"


class Alarm(models.Model):
    classified = Classified(not_content=("text",))

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    kind = models.CharField(max_length=24, choices=choices(AlarmKind))
    agent = models.ForeignKey(Agent, models.PROTECT, null=True, related_name="+")
    thread = models.ForeignKey(Thread, models.PROTECT, null=True, related_name="alarms")
    text = models.TextField()
    """Our own words only, never an agent's or a customer's."""
    raised_at = models.DateTimeField()
    cleared_at = models.DateTimeField(null=True)
    cleared_by = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+")

    class Meta:
        indexes = [models.Index(fields=["raised_at"], condition=models.Q(cleared_at=None), name="alarm_open")]
