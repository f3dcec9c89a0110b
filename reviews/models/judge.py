"""A judge, its scores of proposals, and people's ratings of the same proposals."""

from enum import StrEnum
from functools import cached_property
from uuid import uuid4

import pgtrigger
from django.db import models

from ..domain.content import Classified
from .agent import Agent
from .fields import OrderedJSONField, choices
from .person import Person
from .policy import Policy
from .review import Review


class Judge(models.Model):
    """One version of an agent's judge. What decides its scores never changes, so trust in it cannot be inherited."""

    classified = Classified(
        not_content=("number", "criteria", "guidance", "prompt", "model", "url", "api_key_variable", "fault")
    )

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="judges", db_index=False)
    number = models.PositiveIntegerField()
    criteria = OrderedJSONField()
    """Each criterion's question, by its name."""
    guidance = models.TextField(blank=True)
    prompt = models.TextField()
    """All that the model is told. It is stored whole, so that an upgrade cannot reword it."""
    model = models.CharField(max_length=200)
    url = models.CharField(max_length=500)
    api_key_variable = models.CharField(max_length=100, blank=True)
    created_at = models.DateTimeField()

    proposed_by = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+", db_index=False)
    """Who wrote it, until it is first switched on."""
    is_current = models.BooleanField(default=True)
    is_on = models.BooleanField(default=False)
    was_trusted = models.BooleanField(default=False)
    """What the last receipt about its trust said. Nothing acts on this: trust is worked out from the ratings."""
    fault = models.CharField(max_length=400, blank=True)
    """Why its last call failed, in our own words."""
    resting_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["agent", "number"], name="judge_number_unique"),
            models.UniqueConstraint(fields=["agent"], condition=models.Q(is_current=True), name="one_current_judge"),
            models.CheckConstraint(
                condition=models.Q(is_current=True) | models.Q(is_on=False), name="replaced_judge_is_off"
            ),
        ]
        triggers = [pgtrigger.ReadOnly(name="same_judge", fields=["agent", "criteria", "prompt", "model", "url"])]

    def __str__(self) -> str:
        return f"{self.agent}, judge version {self.number}"

    def get_absolute_url(self) -> str:
        return f"/quality/judge/{self.agent_id}/"

    @cached_property
    def names(self) -> list[str]:
        return list(self.criteria)


class ScoreStatus(StrEnum):
    ASKING = "asking"
    SCORED = "scored"
    LATE = "late"
    MALFORMED = "malformed"
    TOO_LONG = "too_long"
    FAILED = "failed"


class JudgeScore(models.Model):
    """What a judge made of one proposal. Nothing that the model wrote is kept but the numbers."""

    classified = Classified(
        content=("scores", "length"), not_content=("attempts", "approvals"), belongs_to="review", deletes_row=True
    )

    judge = models.ForeignKey(Judge, models.PROTECT, related_name="scores", db_index=False)
    review = models.ForeignKey(Review, models.PROTECT, related_name="judge_scores")
    status = models.CharField(max_length=16, choices=choices(ScoreStatus))
    scores = OrderedJSONField(null=True)
    """From 1 to 5, by criterion."""
    length = models.PositiveIntegerField()
    """The characters of the proposal, without its evidence."""
    attempts = models.PositiveSmallIntegerField(default=1)
    asked_at = models.DateTimeField()

    checked_by = models.ForeignKey(Policy, models.PROTECT, null=True, related_name="+", db_index=False)
    """The version whose rules last read these scores."""
    acted_at = models.DateTimeField(null=True)
    """When a rule first matched these scores."""
    approvals = models.PositiveSmallIntegerField(default=1)
    """The approvals that the matching rules ask for. They are kept out of the review's route: see `tightening`."""

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["judge", "review"], name="one_score_for_a_review"),
            models.CheckConstraint(
                condition=models.Q(status="scored", scores__isnull=False)
                | (~models.Q(status="scored") & models.Q(scores=None)),
                name="only_a_sound_reply_scores",
            ),
        ]
        indexes = [models.Index(fields=["judge", "status", "asked_at"], name="judge_score_status")]


class JudgeRating(models.Model):
    """A scored proposal that was drawn for one person to rate, and then their rating."""

    classified = Classified(content=("ratings",), belongs_to="score__review", deletes_row=True)

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    score = models.OneToOneField(JudgeScore, models.CASCADE, related_name="rating")
    person = models.ForeignKey(Person, models.PROTECT, related_name="+")
    ratings = OrderedJSONField(null=True)
    rated_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["rated_at"], name="judge_rating_time")]
        triggers = [
            pgtrigger.Protect(
                name="rating_is_final",
                operation=pgtrigger.Update,
                condition=pgtrigger.Q(old__rated_at__isnull=False),
            )
        ]


class ScoresSeen(models.Model):
    """A person has been shown a proposal's scores, or a rule's use of them. They can no longer rate it."""

    review = models.ForeignKey(Review, models.PROTECT, related_name="+", db_index=False)
    person = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["person", "review"], name="scores_seen_once")]
