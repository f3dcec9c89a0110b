"""What a manager needs in order to say whether a step acted."""

from dataclasses import dataclass

from django.db.models import QuerySet

from ...domain.proposals import Action, DecisionType, Proposal
from ...domain.steps import UnfinishedStep
from ...domain.values import Json, same
from ...models import Decision, Review, Thread

_MOST_SHOWN = 20


@dataclass(frozen=True)
class Approval:
    review: Review
    decision: Decision
    proposal: Proposal
    """With any edit applied."""
    response: Json

    def is_of(self, call: Action) -> bool:
        """Whether it was given to this call, as the model wrote it."""
        asked = self.review.snapshot.proposal.action
        return asked is not None and asked.name == call.name and same(asked.args, call.args)


def approvals_behind(step: UnfinishedStep, thread: Thread, reviews: QuerySet[Review]) -> list[Approval]:
    """The approvals, among `reviews`, of the step's own calls, or else all that the thread last went on with."""
    sent = thread.pauses.filter(begun_at__isnull=False, told_no=False)
    latest = sent.order_by("-begun_at").first()
    if latest is None:
        return []
    reviews = reviews.filter(pause__in=sent.filter(checkpoint_id=latest.checkpoint_id))
    decisions = Decision.objects.filter(review__in=reviews, is_final=True).exclude(type=DecisionType.REJECT)
    decisions = decisions.select_related("review", "person", "receipt__details").order_by("-decided_at")
    approvals = [_approval(decision) for decision in decisions]
    own = [each for each in approvals if any(map(each.is_of, step.calls))]
    return (own or approvals)[:_MOST_SHOWN]


def _approval(decision: Decision) -> Approval:
    given = decision.delivered
    response = given.response if given and given.type is DecisionType.RESPOND else None
    return Approval(decision.review, decision, decision.review.current.proposal, response)
