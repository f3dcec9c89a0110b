"""Decisions. The row is immutable, so what was said and changed lives in its receipt's details."""

from uuid import uuid4

from django.contrib.postgres.fields import ArrayField
from django.db import models

from ..domain.content import Classified
from ..domain.decisions import Submission
from ..domain.proposals import DecisionType
from ..domain.values import JsonObject
from .claim import Claim
from .fields import append_only, choices
from .person import Person
from .receipt import Receipt
from .review import Review


class Decision(models.Model):
    classified = Classified(not_content=("round", "seconds", "reason", "failed_checks", "edited"))

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    review = models.ForeignKey(Review, models.PROTECT, related_name="decisions")
    type = models.CharField(max_length=16, choices=choices(DecisionType))
    person = models.ForeignKey(Person, models.PROTECT, null=True, related_name="decisions", db_index=False)
    """None for a decision by policy."""
    claim = models.OneToOneField(Claim, models.PROTECT, null=True, related_name="decision")
    round = models.PositiveSmallIntegerField(default=1)
    """The count of approvals that it belongs to. An edit or another response starts the next."""
    is_final = models.BooleanField(default=True)
    """Whether it closed the review, and so is the one delivered."""
    receipt = models.OneToOneField(Receipt, models.PROTECT, related_name="decision")
    decided_at = models.DateTimeField()

    seconds = models.PositiveIntegerField(null=True)
    """How long its person had held the review, over all of their claims."""
    # In the words of the policy, the checklist and the action's schema, so they say nothing of a customer.
    reason = models.CharField(max_length=200, blank=True)
    failed_checks = ArrayField(models.TextField(), default=list)
    edited = ArrayField(models.TextField(), default=list)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["review"], condition=models.Q(is_final=True), name="one_final_decision"),
            models.UniqueConstraint(fields=["review", "round", "person"], name="approvals_from_different_people"),
            models.CheckConstraint(
                condition=models.Q(person=None, claim=None) | models.Q(person__isnull=False, claim__isnull=False),
                name="people_decide_under_a_claim",
            ),
        ]
        indexes = [
            models.Index(fields=["person", "decided_at", "id"], name="decision_person"),
            models.Index(fields=["decided_at"], name="decision_at"),
        ]
        triggers = append_only()

    @property
    def submission(self) -> Submission | None:
        """What the decider sent, or None once the details have been erased."""
        return _submission_in(self.receipt.content)

    @property
    def delivered(self) -> Submission | None:
        """What the agent is sent: approving someone's edit sends the edit."""
        content = self.receipt.content
        return _submission_in(content and content | content.get("sends", {}))


def _submission_in(content: JsonObject | None) -> Submission | None:
    return None if content is None else Submission.model_validate(content | {"has_value": "value" in content})
