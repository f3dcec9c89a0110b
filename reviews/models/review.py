"""Reviews: the rows of the queue."""

from enum import StrEnum
from functools import cached_property
from uuid import uuid4

import pgtrigger
from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.db import models

from ..domain.content import Classified
from ..domain.proposals import DecisionType, Proposal
from ..domain.references import reference_of
from ..domain.routes import Verdict
from ..domain.snapshots import Snapshot, blank_snapshot
from ..domain.urgency import Band, Priority, Risk
from ..rules.ladder import EscalationStep
from ..rules.surroundings import with_node, with_pending_calls
from ..rules.terms import Terms
from ..rules.valuation import AmountSource
from .agent import Agent
from .fields import OrderedJSONField, choices
from .pause import Pause
from .person import Person
from .policy import Policy
from .team import Team

ERASED_TITLE = "Erased"
QUEUE_ORDER = ("band", "priority", "risk", "due_at", "number")


class ReviewStatus(StrEnum):
    OPEN = "open"
    DECIDED = "decided"
    WITHDRAWN = "withdrawn"


class DecidedBy(StrEnum):
    PEOPLE = "people"
    RULE = "rule"
    TIMEOUT = "timeout"


class Review(models.Model):
    classified = Classified(
        content=("title", "subject", "why", "amount", "currency", "frozen", "amended", "search"),
        not_content=("number", "position", "undeclared", "route_version", "rule", "approvals_needed", "round"),
        belongs_to="pk",
        erased_as={"title": ERASED_TITLE},
    )

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    number = models.BigIntegerField(db_default=models.Func(models.Value("review_number"), function="nextval"))
    """The order of opening. A page's cursor holds it, so a probe borrows that of the review which it stands in for."""
    pause = models.ForeignKey(Pause, models.PROTECT, null=True, related_name="reviews", db_index=False)
    """None for a probe, which can reach no thread."""
    probe_for = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+", db_index=False)
    position = models.PositiveSmallIntegerField(default=0)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="reviews", db_index=False)
    policy = models.ForeignKey(Policy, models.PROTECT, related_name="+", db_index=False)
    amounts_policy = models.ForeignKey(Policy, models.PROTECT, null=True, related_name="+", db_index=False)
    """The version that declared its amount after it had opened."""
    undeclared = models.CharField(max_length=32, blank=True, db_default="", default="")
    """The key of its action, while that has a number of which nobody has said whether it is the amount."""
    status = models.CharField(max_length=16, choices=choices(ReviewStatus), default=ReviewStatus.OPEN.value)
    replaces = models.ForeignKey("self", models.PROTECT, null=True, related_name="replacements")

    team = models.ForeignKey(Team, models.PROTECT, related_name="+")
    missed_by = models.ForeignKey(Team, models.PROTECT, null=True, related_name="+", db_index=False)
    """The team that it left for a backup team, on reaching its deadline."""
    assignee = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+")
    requested_by = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+", db_index=False)
    escalated_at = models.DateTimeField(null=True)
    managers_only = models.BooleanField(default=False)
    """Set when a person escalates. A deadline only brings managers in: shutting the team out would make it later."""
    stood_down = ArrayField(models.UUIDField(), default=list)

    route_version = models.CharField(max_length=200, blank=True)
    """The versions of graph, prompt, model and tools that the agent named."""
    verdict = models.CharField(max_length=8, choices=choices(Verdict))
    rule = models.PositiveSmallIntegerField(null=True)
    left_to_policy = models.BooleanField(default=False)
    """An allow rule will approve it once the rest of its pause is decided."""
    approvals_needed = models.PositiveSmallIntegerField(default=1)
    approvers = ArrayField(models.UUIDField(), default=list)
    round = models.PositiveSmallIntegerField(default=1)
    result = models.CharField(max_length=16, choices=choices(DecisionType), blank=True)
    """Empty for a probe, so that no figure counts one."""
    decided_by = models.CharField(max_length=8, choices=choices(DecidedBy), blank=True)

    escalation_step = models.CharField(max_length=16, choices=choices(EscalationStep), blank=True, db_column="rung")
    """The next step of the deadline ladder, which fires at `escalation_step_at`."""
    escalation_step_at = models.DateTimeField(null=True, db_column="rung_at")

    band = models.SmallIntegerField(choices=choices(Band))
    priority = models.SmallIntegerField(choices=choices(Priority), default=Priority.NORMAL.value)
    risk = models.SmallIntegerField(choices=choices(Risk))
    due_at = models.DateTimeField()
    created_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True)

    title = models.CharField(max_length=200)
    subject = models.CharField(max_length=200, blank=True)
    why = models.CharField(max_length=300, blank=True)
    amount = models.DecimalField(max_digits=30, decimal_places=6, null=True)
    currency = models.CharField(max_length=3, blank=True)
    frozen = OrderedJSONField(null=True)
    amended = OrderedJSONField(null=True)
    """What further approvers are shown, after someone's edit or response, or a declaration of its amount."""
    search = SearchVectorField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["pause", "position"], name="review_position_unique"),
            models.CheckConstraint(
                condition=models.Q(amount=None, currency="") | models.Q(amount__isnull=False, currency__gt=""),
                name="money_has_a_currency",
            ),
            models.CheckConstraint(
                condition=models.Q(probe_for=None) | models.Q(pause=None, result=""), name="probe_reaches_no_thread"
            ),
        ]
        indexes = [
            models.Index(fields=QUEUE_ORDER, condition=models.Q(status="open"), name="review_queue"),
            # With these columns a team's counts read no row of the table.
            models.Index(
                fields=["team", *QUEUE_ORDER],
                include=["agent", "left_to_policy", "probe_for"],
                condition=models.Q(status="open"),
                name="review_team_queue",
            ),
            models.Index(
                fields=["team", "created_at"],
                include=["agent"],
                condition=models.Q(status="open", left_to_policy=False, probe_for=None),
                name="review_team_age",
            ),
            models.Index(fields=["agent", *QUEUE_ORDER], condition=models.Q(status="open"), name="review_agent_queue"),
            models.Index(
                fields=QUEUE_ORDER,
                condition=models.Q(status="open", escalated_at__isnull=False),
                name="review_escalated",
            ),
            models.Index(
                fields=["band", "due_at"],
                condition=models.Q(status="open", band__gt=0),
                name="review_next_band",
            ),
            models.Index(fields=QUEUE_ORDER, name="review_any_status"),
            models.Index(fields=["status", "closed_at"], condition=~models.Q(status="open"), name="review_closed"),
            models.Index(fields=["created_at"], name="review_arrived"),
            models.Index(fields=["agent", "number"], name="review_agent"),
            models.Index(fields=["escalation_step_at"], condition=models.Q(status="open"), name="review_next_rung"),
            models.Index(fields=["agent", "closed_at"], condition=~models.Q(result=""), name="review_agent_result"),
            models.Index(
                fields=["agent", "undeclared", "number"], condition=~models.Q(undeclared=""), name="review_undeclared"
            ),
            GinIndex(fields=["search"], name="review_search"),
        ]
        triggers = [
            pgtrigger.Protect(
                name="snapshot_is_frozen",
                operation=pgtrigger.Update,
                condition=pgtrigger.Q(new__frozen__df=pgtrigger.F("old__frozen"), new__frozen__isnull=False),
            ),
            pgtrigger.ReadOnly(name="same_pause", fields=["pause", "position", "probe_for"]),
            pgtrigger.FSM(
                name="never_reopened",
                field="status",
                transitions=[("open", "decided"), ("open", "withdrawn"), ("decided", "withdrawn")],
            ),
        ]

    def __str__(self) -> str:
        return reference_of(self.pk)

    def get_absolute_url(self) -> str:
        return f"/reviews/{self.pk}/"

    @property
    def is_probe(self) -> bool:
        return self.probe_for_id is not None

    @property
    def has_requester(self) -> bool:
        """Whether the policy takes someone to have requested it. A probe is always judged as if someone had."""
        return self.requested_by_id is not None or self.is_probe

    @cached_property
    def snapshot(self) -> Snapshot:
        return Snapshot.model_validate(self.frozen) if self.frozen else blank_snapshot(self.title)

    @property
    def current(self) -> Snapshot:
        """What a decision made now would be about."""
        shown = Snapshot.model_validate(self.amended) if self.amended else self.snapshot
        return shown.with_reject() if self.status == ReviewStatus.OPEN else shown

    @property
    def asked(self) -> Proposal:
        """The proposal as its agent made it, with every place where its amount could be."""
        proposal = with_pending_calls(self.snapshot.asked, self.snapshot.conversation)
        if proposal.action or self.pause is None:
            return proposal
        return with_node(proposal, dialect=self.pause.dialect, node=self.pause.node)

    @property
    def amount_sources(self) -> tuple[AmountSource, ...]:
        return (self.amounts_policy or self.policy).terms.amounts

    @property
    def binding_terms(self) -> list[Terms]:
        """Its own version's terms, then those of the version that declared its amount if they have rules for it."""
        own = self.policy.terms.model_copy(update={"amounts": self.amount_sources})
        if self.amounts_policy and self.amounts_policy.terms.reads_amounts:
            return [own, self.amounts_policy.terms]
        return [own]


class AmountQuestion(models.Model):
    """Admins have been asked which argument of an action is its amount. It is deleted once a policy says."""

    classified = Classified(not_content=("action_key",))

    agent = models.ForeignKey(Agent, models.PROTECT, related_name="+", db_index=False)
    action_key = models.CharField(max_length=32)
    review = models.ForeignKey(Review, models.PROTECT, related_name="+")
    """The one that raised the question."""
    asked_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "action_key"], name="one_question_for_an_action")]

    def get_absolute_url(self) -> str:
        return f"/admin/reviews/policy/amounts/{self.review_id}/"


class Unreported(models.Model):
    """A review whose approval has been delivered, until its outcome is reported."""

    review = models.OneToOneField(Review, models.PROTECT, primary_key=True, related_name="+")
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="+")
