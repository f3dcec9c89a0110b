"""Recording a person's decision. The decision, its receipt and its pending delivery commit together."""

from datetime import datetime
from uuid import UUID, uuid4

from django.db import transaction

from ..domain.decisions import Submission, check_submission
from ..domain.errors import Conflict, Invalid, NotAllowed
from ..domain.proposals import DecisionType
from ..domain.roles import DECIDERS
from ..domain.values import JsonObject, same
from ..ledger.append import append
from ..models import (
    Claim,
    ClaimEnd,
    Decision,
    PauseStatus,
    Person,
    ReceiptKind,
    Review,
    ReviewStatus,
    Thread,
    Trouble,
)
from ..queries.access import one, require, reviews_for
from ..queries.eligibility import obstacle
from . import doorbell
from .claim import end_claim
from .locks import live_claim, lock_review, lock_thread

PAST_TENSE = {
    DecisionType.APPROVE: "Approved",
    DecisionType.EDIT: "Edited and approved",
    DecisionType.REJECT: "Rejected",
    DecisionType.RESPOND: "Responded",
}


def decide(*, review_id: UUID, token: UUID, submission: Submission, by: Person, now: datetime) -> tuple[Decision, bool]:
    """The decision, and whether this call made it. Repeating a request returns the first one's decision."""
    require(by, DECIDERS)
    with transaction.atomic():
        pause = one(reviews_for(by).select_related("pause").only("pause__thread"), review_id).pause
        thread = lock_thread(pause.thread_id) if pause else None
        review = lock_review(review_id, viewer=by)
        if earlier := review.decisions.filter(claim__token=token, person=by).first():
            return _repeated(earlier, submission, review), False
        held = live_claim(review, token=token, holder=by, now=now)
        if reason := obstacle(review, by):
            raise NotAllowed(reason)
        decision = _record(review, check_submission(submission, review.snapshot), held, by, now)
        end_claim(held, ClaimEnd.DECIDED, now=now)
        review.status, review.closed_at = ReviewStatus.DECIDED, now
        review.save(update_fields=["status", "closed_at"])
        review.drafts.all().delete()
        if thread:
            _deliver_if_complete(review, thread, now)
    return decision, True


def _repeated(earlier: Decision, submission: Submission, review: Review) -> Decision:
    recorded = earlier.submission
    try:
        if recorded and same(_said(recorded), _said(check_submission(submission, review.snapshot))):
            return earlier
    except Invalid:
        pass
    raise Conflict(f"You have already decided {review} differently ({earlier.type}). Decisions are final.")


def _said(submission: Submission) -> JsonObject:
    return submission.model_dump(mode="json", exclude={"has_value"} if submission.has_value else {"has_value", "value"})


def _record(review: Review, submission: Submission, held: Claim, by: Person, now: datetime) -> Decision:
    decision_id = uuid4()
    details = _said(submission) | {
        "decision": decision_id,
        "shown": review.frozen,
        "authority": {"name": by.username, "role": by.role, "teams": [team.name for team in by.own_teams]},
        "claimed_at": held.claimed_at,
    }
    summary = f"{PAST_TENSE[submission.type]}: {review.title}"
    receipt = append(ReceiptKind.DECISION, summary, details, by=by, at=now, review=review)
    return Decision.objects.create(
        id=decision_id,
        review=review,
        type=submission.type,
        person=by,
        claim=held,
        receipt=receipt,
        decided_at=now,
    )


def _deliver_if_complete(review: Review, thread: Thread, now: datetime) -> None:
    pause = review.pause
    assert pause is not None
    if pause.reviews.filter(status=ReviewStatus.OPEN).exists():
        return
    pause.status = PauseStatus.READY
    pause.save(update_fields=["status"])
    if thread.trouble == Trouble.STALE:
        thread.trouble = thread.cause = ""
    doorbell.wake(thread, doorbell.DELIVER, now=now)
