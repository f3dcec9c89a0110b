"""Teams: whose work a review is, when they work, and how much each member may approve."""

from datetime import time
from uuid import uuid4
from zoneinfo import ZoneInfo

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models.functions import Lower

from ..domain.amounts import short_money
from ..domain.calendars import Calendar
from ..domain.content import Classified

GENERAL = "General"
OVERSIGHT_SETTINGS = (
    "probe_percent",
    "probe_threshold",
    "blind_percent",
    "second_look_percent",
    "daily_cap",
    "claim_next_only",
)


def every_day() -> list[int]:
    return list(range(7))


def _percent(name: str, *, most: int = 100, default: int = 0) -> "models.PositiveSmallIntegerField[int, int]":
    return models.PositiveSmallIntegerField(name, default=default, validators=[MaxValueValidator(most)])


class Team(models.Model):
    classified = Classified(
        not_content=(
            "name",
            "time_zone",
            "days",
            "opens",
            "closes",
            "region",
            "closed_on",
            "probe_percent",
            "probe_threshold",
            "blind_percent",
            "second_look_percent",
            "daily_cap",
            "saved_replies",
        )
    )

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    name = models.CharField(max_length=80)
    backup = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="+")
    time_zone = models.CharField(max_length=64, blank=True)
    days = ArrayField(models.PositiveSmallIntegerField(), default=every_day)
    opens = models.TimeField(default=time(0))
    closes = models.TimeField(default=time(0))
    region = models.CharField("public holidays", max_length=40, blank=True)
    closed_on = ArrayField(models.DateField(), default=list, blank=True)

    probe_percent = _percent("probes", most=50)
    probe_threshold = _percent("retrain below", most=99, default=80)
    blind_percent = _percent("blind reviews")
    second_look_percent = _percent("second looks")
    daily_cap = models.PositiveSmallIntegerField(null=True, blank=True, validators=[MinValueValidator(1)])
    claim_next_only = models.BooleanField("“Claim next” only", default=False)

    saved_replies = ArrayField(models.CharField(max_length=500), db_default=[], default=list, editable=False)
    """Reasons for a rejection that its reviewers can pick."""

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                Lower("name"),
                name="team_name_unique",
                violation_error_message="A team has this name already.",
            ),
            models.CheckConstraint(condition=models.Q(days__overlap=every_day()), name="team_works_some_day"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def calendar(self) -> Calendar:
        zone = ZoneInfo(self.time_zone or settings.TIME_ZONE)
        return Calendar(zone, frozenset(self.days), self.opens, self.closes, self.region, frozenset(self.closed_on))


class Limit(models.Model):
    """The most that a member may approve in a currency. Once a team has any, having none means approving none."""

    classified = Classified(not_content=("amount", "currency"))

    team = models.ForeignKey(Team, models.PROTECT, related_name="limits", db_index=False)
    person = models.ForeignKey("Person", models.PROTECT, related_name="limits")
    amount = models.DecimalField(max_digits=30, decimal_places=6)
    currency = models.CharField(max_length=3)

    class Meta:
        ordering = ["person__username", "currency"]
        constraints = [
            models.UniqueConstraint(
                fields=["team", "person", "currency"], name="one_limit_each", deferrable=models.Deferrable.DEFERRED
            ),
            models.CheckConstraint(condition=models.Q(amount__gte=0), name="limit_is_not_negative"),
        ]

    def __str__(self) -> str:
        return f"{self.person}: {short_money(self.amount, self.currency)}"


class CapLift(models.Model):
    """A manager's leave for one reviewer to pass a team's daily cap, on one of the team's days."""

    classified = Classified(not_content=("day",))

    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    person = models.ForeignKey("Person", models.PROTECT, related_name="+", db_index=False)
    day = models.DateField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["person", "team", "day"], name="one_lift_a_day")]
