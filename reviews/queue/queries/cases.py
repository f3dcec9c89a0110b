"""Everything that the review screen needs about one review."""

from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from uuid import UUID

from django.db.models import Q, QuerySet

from ...core.access import get_visible, live_claims, reviews_and_probes_for, reviews_for, threads_for
from ...core.changes import ValueChange, edit_changes, proposal_changes
from ...domain.roles import Role
from ...domain.routes import Verdict
from ...domain.values import JsonObject, same
from ...models import (
    ActorType,
    AgentRequest,
    Claim,
    ClaimEnd,
    DecidedBy,
    Decision,
    Draft,
    OnHold,
    Pause,
    Person,
    Receipt,
    ReceiptKind,
    Review,
    ReviewStatus,
    Stage,
    Thread,
)
from ...oversight import hooks
from ...routing.approvals import Ceilings
from ...routing.eligibility import ceilings_in, obstacle, over_ceilings, why_removed
from .progress import Progress, progress_of, story


@dataclass(frozen=True)
class Case:
    review: Review
    claim: Claim | None
    """The live claim, whoever holds it."""
    is_mine: bool
    obstacle: str
    draft: Draft | None = None
    receipts: list[Receipt] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    decision: Decision | None = None
    progress: Progress | None = None
    thread: Thread | None = None
    """None unless the viewer may open it."""
    predecessor: Review | None = None
    replacement: Review | None = None
    over_limit: str = ""
    """Why the viewer may not release it as it stands."""
    removed: str = ""
    """Why no approval could reach its agent. `over_limit` then says the same."""
    limit: Decimal | None = None
    """The viewer's own, in its currency."""
    hold: OnHold | None = None
    successor: Review | None = None
    """For one that was withdrawn and not replaced: the next that its thread asked."""
    is_blind: bool = False
    """If so, `review` holds nothing of the proposal."""
    own_view: JsonObject | None = None
    """What the viewer made of it while it was blind."""

    @property
    def notes(self) -> list[Receipt]:
        """The receipts of what has happened so far: moves, comments and approvals that were not the last."""
        final = self.decision.receipt_id if self.decision else None
        kinds = (ReceiptKind.ASSIGNMENT, ReceiptKind.COMMENT, ReceiptKind.DECISION)
        return [
            receipt
            for receipt in self.receipts
            if receipt.kind in kinds and receipt.pk != final and not _is_routine(receipt)
        ]

    @property
    def tool_result(self) -> JsonObject | None:
        """What the approved tool returned, under "value", if the agent has said and nothing has happened since."""
        if self.progress is None or not self.progress.is_agents_word:
            return None
        reports = (each.content or {} for each in reversed(self.receipts) if each.actor_type == ActorType.AGENT)
        return next(({"value": each["data"]["result"]} for each in reports if "result" in each.get("data", {})), None)

    @property
    def set_aside(self) -> set[UUID]:
        """The receipts of approvals that no longer count."""
        review = self.review
        earlier = [each for each in self.decisions if not each.is_final]
        return {e.receipt_id for e in earlier if e.round != review.round or e.person_id not in review.approvers}

    @property
    def changes(self) -> list[ValueChange]:
        """What has changed since the review that this one replaces."""
        if self.predecessor is None or self._is_only_remapped(self.predecessor):
            return []
        return proposal_changes(self.predecessor.snapshot.proposal, self.review.snapshot.proposal)

    def _is_only_remapped(self, earlier: Review) -> bool:
        """Whether the request is the same, and another answer mapping reads it."""
        before = earlier.pause
        now = self.review.pause
        return bool(before and now and before.mapping != now.mapping and same(before.payload, now.payload))

    @property
    def edits(self) -> list[ValueChange]:
        current = self.review.current
        if current.edit_message is None or current.proposal.action is None:
            return []
        return edit_changes(self.review.snapshot.proposal, current.proposal.action.args)

    @property
    def can_only_be_rejected(self) -> bool:
        """Whether neither an edit nor a colleague could release it just now."""
        return bool(self.removed or (self.over_limit and self.review.undeclared))

    @property
    def is_idle(self) -> bool:
        """Whether it is open, yet waits for no person."""
        return self.review.left_to_policy or self.review.agent.stage == Stage.INSPECT

    @property
    def routed_because(self) -> str:
        """Why the review went where it did. It hides that an allow rule would approve: agreement is being measured."""
        review = self.review
        routing = self.review.current.routing
        rule = f"Rule {routing.rule} of policy version {review.policy.number} says: {routing.sentence}."
        if routing.total:
            rule += f" {routing.total}"
        if routing.cause:
            return routing.cause
        if routing.rule and (routing.verdict != Verdict.ALLOW or review.status != ReviewStatus.OPEN):
            if routing.verdict == Verdict.ALLOW and review.decided_by != DecidedBy.RULE:
                return f"{rule} It could not act, so this went to people."
            return rule
        if review.agent.stage == Stage.BOUNDED:
            if not review.left_to_policy:
                rule += " It could not act this time."
            return rule if routing.rule else f"No rule of policy version {review.policy.number} covers it."
        return "At this agent’s stage, only people can approve."


def _is_routine(receipt: Receipt) -> bool:
    """Whether the history leaves this receipt out. It leaves out reminders, because an overdue probe has none."""
    content = receipt.content or {}
    return content.get("change") in (ClaimEnd.RELEASED, ClaimEnd.SKIPPED, "reminded") and not content.get("message")


def _may_open(pause: Pause, review: Review, viewer: Person) -> bool:
    """Whether the viewer may open the review's thread, which can have gone on to another team."""
    return review.status == ReviewStatus.OPEN or threads_for(viewer).filter(pk=pause.thread_id).exists()


def case_of(review_id: UUID, viewer: Person, now: datetime) -> Case:
    visible = reviews_and_probes_for(viewer)
    rows = visible.select_related("agent", "team", "policy", "pause__thread", "requested_by")
    review = get_visible(rows.defer("pause__payload", "pause__thread__values"), review_id)
    is_open = review.status == ReviewStatus.OPEN
    pause = review.pause
    claim = live_claims(now).filter(review=review).select_related("person").first() if is_open else None
    is_mine = claim is not None and claim.person_id == viewer.pk
    draft = review.drafts.filter(person=viewer).first() if viewer.can_decide else None
    if blind := hooks.blind_copy(review, viewer):
        return Case(blind, claim, is_mine, obstacle(review, viewer), draft, is_blind=True)
    receipts = list(story().filter(review=review))
    opinions = (each.content or {} for each in receipts if each.kind == "opinion" and each.actor_id == viewer.pk)
    is_undecided = is_open and review.round == 1 and not review.approvers
    decisions = [] if is_undecided else list(review.decisions.select_related("person", "receipt__details"))
    final = next((decision for decision in decisions if decision.is_final), None)
    may_know = viewer.role != Role.REVIEWER or any(decision.person_id == viewer.pk for decision in decisions)
    removed = why_removed(review.agent, pause.thread if pause else None) if is_open else ""
    proposal = review.current.proposal
    has_limit = is_open and (proposal.amount or proposal.amount_fault or review.undeclared)
    ceilings = ceilings_in(review.team_id, viewer) if has_limit else None
    replacement = None if is_open else visible.filter(replaces=review).first()
    return Case(
        review=review,
        claim=claim,
        is_mine=is_mine,
        own_view=next((each for each in opinions if each.get("opinion") == "blind_view"), None),
        obstacle=obstacle(review, viewer),
        draft=draft,
        receipts=receipts,
        decisions=decisions,
        decision=final,
        progress=progress_of(final, pause, receipts) if final and pause else None,
        thread=pause.thread if pause and may_know and _may_open(pause, review, viewer) else None,
        predecessor=_predecessor(review, viewer),
        over_limit=removed or _over_limit(review, viewer, ceilings),
        removed=removed,
        limit=ceilings.get(review.currency) if ceilings else None,
        hold=holds().filter(review=review).first() if is_open and review.assignee_id else None,
        replacement=replacement,
        successor=None if replacement else _successor(review, viewer),
    )


def _predecessor(review: Review, viewer: Person) -> Review | None:
    earlier = review.replaces
    if earlier and earlier.frozen and (viewer.role == Role.AUDITOR or earlier.team_id in viewer.team_ids):
        return earlier
    return None


def _over_limit(review: Review, viewer: Person, ceilings: Ceilings | None) -> str:
    """Why the viewer may not approve this amount, or "". Even readers are told of an undeclared number."""
    if not (viewer.can_decide or review.undeclared):
        return ""
    return over_ceilings(review.current.proposal, viewer, ceilings, is_undeclared=bool(review.undeclared))


def holds() -> QuerySet[OnHold]:
    return OnHold.objects.select_related("receipt__details", "receipt__actor")


def _successor(review: Review, viewer: Person) -> Review | None:
    """The first review that followed a withdrawn one: in its thread, or in the caller's thread that it resumes."""
    if review.status != ReviewStatus.WITHDRAWN or review.pause is None or review.pause.ended_at is None:
        return None
    same_thread = Q(pk=review.pause.thread_id)
    resumed = AgentRequest.objects.filter(thread=review.pause.thread_id).exclude(resumes="").values_list("resumes")
    for (resumes,) in resumed:
        same_thread = Q(agent=review.agent_id, request__resumes=resumes)
    later = reviews_for(viewer).filter(
        pause__thread__in=Thread.objects.filter(same_thread), created_at__gt=review.created_at
    )
    return hooks.cases_to_show_beside(review, later, viewer).defer("frozen", "amended").order_by("number").first()
