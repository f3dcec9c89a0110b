"""Policies: numbered versions of how one agent's proposals are read and routed."""

from functools import cached_property
from uuid import uuid4

import pgtrigger
from django.contrib.postgres.fields import ArrayField
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from ..domain.content import Classified
from ..domain.mappings import AnswerMapping
from ..domain.routes import Route
from ..rules.ladder import MAX_MINUTES
from ..rules.terms import MAX_APPROVALS, Terms
from .checklist import Checklist
from .fields import OrderedJSONField, never_truncated
from .person import Person
from .team import Team

_MINUTES = [MinValueValidator(1), MaxValueValidator(MAX_MINUTES)]
CONTENT = (
    "team_id",
    "checklist_id",
    "approvals",
    "deadline_minutes",
    "reasons",
    "approval_minutes",
    "hold_stops_deadline",
    "rules",
    "amounts",
    "ladder",
    "mapping",
)


class Policy(models.Model):
    """A draft until it has a number, and immutable from then on."""

    classified = Classified(
        not_content=(
            "number",
            "approvals",
            "deadline_minutes",
            "reasons",
            "approval_minutes",
            "rules",
            "amounts",
            "ladder",
            "mapping",
            "revision",
        )
    )

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    agent = models.ForeignKey("Agent", models.PROTECT, related_name="policies")
    number = models.PositiveIntegerField(null=True, editable=False)
    team = models.ForeignKey(Team, models.PROTECT, related_name="+")
    checklist = models.ForeignKey(Checklist, models.PROTECT, related_name="+")
    approvals = models.PositiveSmallIntegerField(
        default=1, validators=[MinValueValidator(1), MaxValueValidator(MAX_APPROVALS)]
    )
    deadline_minutes = models.PositiveIntegerField(default=240, validators=_MINUTES)
    reasons = OrderedJSONField(default=list, editable=False)
    approval_minutes = models.PositiveIntegerField(default=24 * 60, validators=_MINUTES)
    hold_stops_deadline = models.BooleanField(db_default=False, default=False)
    rules = OrderedJSONField(default=list, editable=False)
    amounts = OrderedJSONField(default=list, editable=False)
    ladder = OrderedJSONField(default=dict, editable=False)
    mapping = OrderedJSONField(null=True, editable=False)
    revision = models.PositiveIntegerField(default=1, editable=False)
    """Rises with each change to a draft, so that nobody changes or publishes what they have not seen."""
    editors = ArrayField(models.UUIDField(), default=list, editable=False)
    published_at = models.DateTimeField(null=True, editable=False)
    published_by = models.ForeignKey(Person, models.PROTECT, null=True, editable=False, related_name="+")

    class Meta:
        ordering = ["agent__title", models.F("number").desc(nulls_first=True)]
        verbose_name_plural = "policies"
        constraints = [
            models.UniqueConstraint(fields=["agent", "number"], name="policy_number_unique"),
            models.UniqueConstraint(fields=["agent"], condition=models.Q(number=None), name="one_draft_policy"),
        ]
        triggers = [
            pgtrigger.Protect(
                name="published_is_immutable",
                operation=pgtrigger.Update | pgtrigger.Delete,
                condition=pgtrigger.Q(old__number__isnull=False),
            ),
            never_truncated(),
        ]

    def __str__(self) -> str:
        return f"{self.agent}, {'draft' if self.number is None else f'version {self.number}'}"

    def get_absolute_url(self) -> str:
        return f"/admin/reviews/policy/{self.pk}/change/"

    @cached_property
    def terms(self) -> Terms:
        otherwise = Route(
            team=str(self.team_id),
            checklist=str(self.checklist_id),
            approvals=self.approvals,
            deadline_minutes=self.deadline_minutes,
            reasons=self.reasons,
        )
        return Terms(otherwise=otherwise, rules=self.rules, amounts=self.amounts, ladder=self.ladder)

    @property
    def answer_mapping(self) -> AnswerMapping | None:
        return AnswerMapping.model_validate(self.mapping) if self.mapping else None
