"""The staffing figures, counted ahead, and who wants them by email. All of the figures can be counted again."""

from django.contrib.postgres.fields import ArrayField
from django.db import models

from ..domain.content import Classified
from .agent import Agent
from .fields import OrderedJSONField
from .figures import count_field, loose_key
from .person import Person
from .team import Team


def every_hour() -> list[int]:
    return [0] * 24


class CountedDay(models.Model):
    """A date that has been counted for every team, each in its own time zone."""

    classified = Classified(not_content=("day", "calendars"))

    day = models.DateField(primary_key=True)
    calendars = models.CharField(max_length=64)
    """A digest of the teams' time zones and working hours, as they were for the count."""
    counted_at = models.DateTimeField()
    is_settled = models.BooleanField()
    """The day is over and all of its reviews have closed, so its figures can no longer change."""


class StaffingDay(models.Model):
    """One day of a team's work: all of it, one agent's or one person's. No probe and no rule's decision is in it."""

    classified = Classified(
        not_content=(
            "day",
            "arrivals",
            "decisions",
            "seconds_held",
            "decided",
            "on_time",
            "timed_out",
            "withdrawn",
            "claim_waits",
            "decision_waits",
            "deadlines",
        )
    )

    day = models.DateField()
    team = loose_key(Team, null=False)
    agent = loose_key(Agent)
    person = loose_key(Person)

    arrivals = ArrayField(models.PositiveIntegerField(), default=every_hour)
    """By the hour on the team's clock. When the clocks go back, both passes of the repeated hour count in it."""
    decisions = ArrayField(models.PositiveIntegerField(), default=every_hour)
    """People's, by the hour. A review that needs two approvals has two."""

    # Reviews, each on the day that it closed.
    decided = count_field()
    seconds_held = models.PositiveBigIntegerField(default=0)
    """How long anyone had held those, whether or not they decided."""
    on_time = count_field()
    timed_out = count_field()
    withdrawn = count_field()
    claim_waits = OrderedJSONField(default=dict)
    """How many waited each number of working seconds for their first claim."""
    decision_waits = OrderedJSONField(default=dict)
    deadlines = OrderedJSONField(default=dict)
    """How many their policy allowed each number of working minutes."""

    class Meta:
        indexes = [
            models.Index(fields=["day"], name="staffing_day"),
            models.Index(fields=["team", "agent", "person", "day"], name="staffing_series"),
        ]


class StaffingTotal(models.Model):
    """A row of the staffing tables: the last few days added up, with the backlog as it stood at the count."""

    classified = Classified(
        not_content=(
            "days",
            "arrivals",
            "decisions",
            "closed",
            "on_time",
            "withdrawn",
            "claim_median",
            "claim_p90",
            "decision_median",
            "decision_p90",
            "ages",
            "overdue",
            "missing",
            "on_hold",
        )
    )

    days = models.PositiveSmallIntegerField()
    team = loose_key(Team, null=False)
    agent = loose_key(Agent)
    person = loose_key(Person)
    counted_at = models.DateTimeField()

    arrivals = count_field()
    decisions = count_field()
    closed = count_field()
    """Decided by people, or declined on a timeout."""
    on_time = count_field()
    withdrawn = count_field()
    # In working seconds.
    claim_median = models.PositiveIntegerField(null=True)
    claim_p90 = models.PositiveIntegerField(null=True)
    decision_median = models.PositiveIntegerField(null=True)
    decision_p90 = models.PositiveIntegerField(null=True)

    ages = ArrayField(models.PositiveIntegerField(), default=list)
    """How many reviews wait in each band of age, youngest first."""
    overdue = count_field()
    missing = count_field()
    """The overdue reviews that count as its misses, which include those that have gone to a backup team."""
    on_hold = count_field()
    oldest_at = models.DateTimeField(null=True)


class WeeklySummary(models.Model):
    """A manager's wish to be emailed each week's figures."""

    classified = Classified(not_content=("last_week",))

    person = models.OneToOneField(Person, models.PROTECT, primary_key=True, related_name="+")
    last_week = models.DateField()
    """The Monday of the latest week that needs no email: it has had one, or was over before they asked."""
