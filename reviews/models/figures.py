"""Each day's decisions, counted ahead for the dashboards. All of it can be counted again from the decisions."""

from typing import Any

from django.db import models

from ..domain.content import Classified
from .agent import Agent
from .fields import OrderedJSONField
from .person import Person
from .policy import Policy
from .review import Review
from .team import Team

DAYS_KEPT = 90


class WholeNumberField(models.Field):
    """No model has this field. It stays here because migration 0001 names it."""

    def db_type(self, connection: object) -> str:
        return "numeric"


def count_field() -> "models.PositiveIntegerField[int, int]":
    return models.PositiveIntegerField(default=0)


def loose_key(model: type[models.Model], *, null: bool = True) -> Any:
    """A key with no index and no constraint, for rows that are often written again."""
    return models.ForeignKey(model, models.DO_NOTHING, null=null, related_name="+", db_index=False, db_constraint=False)


class DayFigures(models.Model):
    """One day's counts for one team.

    A decision is counted in up to three rows: by its agent's rule, by its person, and by both. No probe is.
    """

    classified = Classified(
        not_content=(
            "day",
            "rule",
            "route_version",
            "volume",
            "unknown",
            "blind_agreed",
            "blind_differed",
            "blind_unsure",
            "automatic",
            "judged",
            "overridden",
            "approved",
            "quick",
            "sighted",
            "sighted_approved",
            "differed",
            "swayed",
            "looked",
            "stood",
            "times",
            "objections",
            "closed",
            "on_time",
            "compared",
            "compared_overridden",
            "routed",
            "routed_approved",
        )
    )

    day = models.DateField()
    team = loose_key(Team, null=False)
    person = loose_key(Person)
    """None in a row that is about everyone."""
    agent = loose_key(Agent)
    """None in a row that is about every agent. It then has no policy, rule or route either."""
    policy = loose_key(Policy)
    rule = models.PositiveSmallIntegerField(null=True)
    route_version = models.CharField(max_length=200, blank=True)

    # Reviews, each on the day that it closed or, in a person's row, of their decision.
    volume = count_field()
    """In a row about everyone, only those that have been decided for good."""
    unknown = count_field()
    """Their outcome was at some time unknown, or contradicted by readback."""
    blind_agreed = count_field()
    blind_differed = count_field()
    blind_unsure = count_field()

    # Decisions.
    automatic = count_field()
    judged = count_field()
    overridden = count_field()
    approved = count_field()
    quick = count_field()
    sighted = count_field()
    sighted_approved = count_field()
    differed = count_field()
    """Their person's blind view had differed from the proposal."""
    swayed = count_field()
    looked = count_field()
    stood = count_field()
    times = OrderedJSONField(default=dict)  # As text, which is read three times as fast as jsonb.
    """How many of people's decisions took each number of seconds. Long times are rounded, so there are few keys."""
    objections = models.JSONField(null=True)
    """How often each reason was given, each field edited and each check failed."""

    # Reviews that closed, other than by a rule.
    closed = count_field()
    on_time = count_field()
    compared = count_field()
    """People decided them, and no allow rule covers them."""
    compared_overridden = count_field()
    routed = count_field()
    """People approved, edited or rejected them, as the policy had asked."""
    routed_approved = count_field()

    class Meta:
        verbose_name_plural = "day figures"
        indexes = [
            models.Index(fields=["day"], name="figures_day"),
            models.Index(fields=["person", "day"], condition=models.Q(agent__isnull=False), name="figures_by_agent"),
            models.Index(fields=["day"], condition=models.Q(agent=None), name="figures_by_person"),
        ]


class Uncounted(models.Model):
    """A review whose figures may have changed. Every such change has a receipt, with which this row commits."""

    review = loose_key(Review, null=False)
