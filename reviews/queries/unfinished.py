"""What a manager needs in order to say whether a step acted."""

from dataclasses import dataclass

from ..domain.proposals import DecisionType, Proposal
from ..domain.values import Json
from ..models import Decision, Person, Review, Thread
from .access import reviews_for

_MOST_SHOWN = 20


@dataclass(frozen=True)
class Approval:
    review: Review
    decision: Decision
    proposal: Proposal
    """With any edit applied."""
    response: Json


def approvals_in_hand(thread: Thread, viewer: Person) -> list[Approval]:
    """What was approved or answered in the step at which the thread last paused, as far as the viewer may see."""
    sent = thread.pauses.filter(begun_at__isnull=False, told_no=False)
    latest = sent.order_by("-begun_at").first()
    if latest is None:
        return []
    reviews = reviews_for(viewer).filter(pause__in=sent.filter(checkpoint_id=latest.checkpoint_id))
    decisions = Decision.objects.filter(review__in=reviews, is_final=True).exclude(type=DecisionType.REJECT)
    decisions = decisions.select_related("review", "person", "receipt__details").order_by("-decided_at")
    return [_approval(decision) for decision in decisions[:_MOST_SHOWN]]


def _approval(decision: Decision) -> Approval:
    given = decision.delivered
    response = given.response if given and given.type is DecisionType.RESPOND else None
    return Approval(decision.review, decision, decision.review.current.proposal, response)
