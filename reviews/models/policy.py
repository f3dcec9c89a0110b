"""Policies: numbered versions of how one agent's proposals are read and routed."""

from uuid import uuid4

import pgtrigger
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from ..domain.mappings import AnswerMapping
from .checklist import Checklist
from .fields import OrderedJSONField, never_truncated
from .person import Person
from .team import Team


class Policy(models.Model):
    """A draft until it has a number, and immutable from then on."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    agent = models.ForeignKey("Agent", models.PROTECT, related_name="policies")
    number = models.PositiveIntegerField(null=True, editable=False)
    team = models.ForeignKey(Team, models.PROTECT, related_name="+")
    checklist = models.ForeignKey(Checklist, models.PROTECT, related_name="+")
    deadline_minutes = models.PositiveIntegerField(
        default=240, validators=[MinValueValidator(1), MaxValueValidator(60 * 24 * 365)]
    )
    reasons = OrderedJSONField(default=list, editable=False)
    mapping = OrderedJSONField(null=True, editable=False)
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

    @property
    def answer_mapping(self) -> AnswerMapping | None:
        return AnswerMapping.model_validate(self.mapping) if self.mapping else None
