"""The key that the gate is given with an approval. It belongs to the request and the action, not to the decision."""

from itertools import count
from uuid import UUID

from ..domain.proposals import Action
from ..domain.values import digest
from ..models import Decision, PauseStatus, Review, Thread


def key_for(decision: Decision, thread: Thread) -> str:
    """The approval's key: the same after Ask again or a restore, but new if the thread has had this action before."""
    action = _approved(decision)
    if inherited := _key_of_earlier_try(decision.review, action):
        return inherited
    # A request that is sent again after a restore gets a new thread, and is known by its caller's own key.
    request = [thread.agent.name, thread.idempotency_key or thread.graph_thread_id, action]
    used = set(thread.pauses.filter(status=PauseStatus.APPLIED).values_list("idempotency_key", flat=True))
    keys = (f"merehaven-{UUID(digest([*request, turn])[:32], version=4)}" for turn in count())
    return next(key for key in keys if key not in used)


def _approved(decision: Decision) -> str:
    """The digest of the action with any edit applied, or of the question."""
    proposal = decision.review.snapshot.proposal
    given = decision.delivered
    if proposal.action is None:
        return digest(proposal.question)
    if given and given.args is not None:
        return Action(name=proposal.action.name, args=given.args).digest()
    return proposal.action.digest()


def _key_of_earlier_try(review: Review, action: str) -> str:
    """The key under which a review that this one replaces sent the same action."""
    while review.replaces:
        review = review.replaces
        decision = review.decisions.filter(is_final=True).first()
        if review.pause and review.pause.idempotency_key and decision and _approved(decision) == action:
            return review.pause.idempotency_key
    return ""
