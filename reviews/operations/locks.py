"""Row locks. They leave keys alone, so inserting a receipt about a locked row never waits."""

from datetime import datetime
from uuid import UUID

from ..domain.errors import ClaimLost, Conflict
from ..models import Claim, Person, Review, ReviewStatus, Thread
from ..queries.access import one, reviews_for


def lock_thread(thread_id: UUID) -> Thread:
    rows = Thread.objects.select_for_update(no_key=True, of=["self"]).select_related("agent__policy")
    return one(rows.defer("values"), thread_id)


def lock_review(review_id: UUID, *, viewer: Person) -> Review:
    rows = reviews_for(viewer).select_for_update(no_key=True, of=["self"])
    return one(rows.select_related("pause", "policy", "agent").defer("pause__payload"), review_id)


def require_open(review: Review) -> None:
    if review.status == ReviewStatus.DECIDED:
        raise Conflict(f"{review} has already been decided.")
    if review.status == ReviewStatus.WITHDRAWN:
        raise Conflict(f"{review} has been withdrawn. {review.pause.cause if review.pause else ''}".strip())


def live_claim(review: Review, *, token: UUID, holder: Person, now: datetime) -> Claim:
    """The locked review's live claim, provided that it is this holder's and has this token."""
    require_open(review)
    claim = review.claims.filter(ended_at=None).first()
    if claim is None or not claim.is_live(now):
        raise ClaimLost(f"You no longer hold {review}. Claim it again to go on; any draft is saved.")
    if claim.person_id != holder.pk:
        raise ClaimLost(f"Your claim has ended and {claim.person} has {review}. Any draft is saved.")
    if claim.token != token:
        raise ClaimLost(f"That is not the token of your claim on {review}. Claim it again; any draft is saved.")
    return claim
