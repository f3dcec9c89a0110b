"""Everything that the review screen needs about one review."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from ..domain.changes import Change, edit_changes, proposal_changes
from ..domain.roles import Role
from ..models import Claim, Decision, Draft, Person, Receipt, ReceiptKind, Review, ReviewStatus, Thread
from .access import one, reviews_for
from .eligibility import obstacle
from .progress import Progress, progress_of, story
from .queue import live_claims


@dataclass(frozen=True)
class Case:
    review: Review
    claim: Claim | None
    """The live claim, whoever holds it."""
    is_mine: bool
    obstacle: str
    draft: Draft | None
    receipts: list[Receipt]
    decision: Decision | None
    progress: Progress | None
    thread: Thread | None
    """Only for a viewer who may know it."""
    predecessor: Review | None
    replacement: Review | None

    @property
    def notes(self) -> list[Receipt]:
        """What people wrote as they passed it on."""
        passed_on = (receipt for receipt in self.receipts if receipt.kind == ReceiptKind.ASSIGNMENT)
        return [receipt for receipt in passed_on if receipt.content and receipt.content.get("message")]

    @property
    def changes(self) -> list[Change]:
        """Since the review that this one replaces."""
        if self.predecessor is None:
            return []
        return proposal_changes(self.predecessor.snapshot.proposal, self.review.snapshot.proposal)

    @property
    def edits(self) -> list[Change]:
        given = self.decision.submission if self.decision else None
        return edit_changes(self.review.snapshot.proposal, given.args) if given and given.args is not None else []


def case_of(review_id: UUID, viewer: Person, now: datetime) -> Case:
    visible = reviews_for(viewer)
    rows = visible.select_related("agent", "team", "policy", "assignee", "pause__thread", "replaces")
    review = one(rows.defer("pause__payload", "pause__thread__values", "replaces__search"), review_id)
    is_open, pause = review.status == ReviewStatus.OPEN, review.pause
    claim = live_claims(now).select_related("person").filter(review=review).first() if is_open else None
    receipts = list(story().filter(review=review))
    decisions = [] if is_open else list(review.decisions.select_related("person", "receipt__details"))
    final = next((decision for decision in decisions if decision.is_final), None)
    may_know = viewer.role != Role.REVIEWER or any(decision.person_id == viewer.pk for decision in decisions)
    earlier = review.replaces
    return Case(
        review=review,
        claim=claim,
        is_mine=claim is not None and claim.person_id == viewer.pk,
        obstacle=obstacle(review, viewer),
        draft=review.drafts.filter(person=viewer).first() if is_open else None,
        receipts=receipts,
        decision=final,
        progress=progress_of(final, pause, receipts) if final and pause else None,
        thread=pause.thread if pause and may_know else None,
        predecessor=earlier
        if earlier and earlier.frozen and (viewer.role == Role.AUDITOR or earlier.team_id in viewer.team_ids)
        else None,
        replacement=None if is_open else visible.filter(replaces=review).first(),
    )
