"""Row locks and advisory locks. Row locks leave keys alone, so a receipt about a locked row never waits.

Locks are taken in this order, and never against it: the controls, erasure or new accounts, person, draft policy,
batch, thread, review, an agent's history, agent, spend, files. Several reviews are locked in the order of their
numbers. A thread's lock covers its pauses and runs; a review's covers its claims and drafts.
"""

from collections.abc import Collection, Sequence
from datetime import datetime
from enum import IntEnum, unique
from uuid import UUID

from django.db import connection
from django.db.models import Exists, OuterRef, QuerySet

from ..domain.errors import ClaimLost, Conflict, Invalid, NotVisible
from ..models import Agent, Batch, Claim, Person, Policy, Review, ReviewStatus, Thread
from .access import get_or_none, get_visible, reviews_for

MAX_AT_ONCE = 200


@unique
class AdvisoryLock(IntEnum):
    """What is done by one transaction at a time, across the installation."""

    CONTROLS = 1
    ERASURE = 2
    COUNTING = 3
    STARTING_ROWS = 4
    REGISTERING = 5
    FILES = 6
    NEW_ACCOUNTS = 7


def take_advisory_lock(lock: AdvisoryLock, *, is_shared: bool = False) -> None:
    function = "pg_advisory_xact_lock_shared" if is_shared else "pg_advisory_xact_lock"
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(hashtext('merehaven'), %s)", [lock.value])


def try_advisory_lock(lock: AdvisoryLock) -> bool:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_xact_lock(hashtext('merehaven'), %s)", [lock.value])
        return bool(cursor.fetchone()[0])


def lock_controls(*, to_change: bool = False) -> None:
    """Lock the stop switches and stages. Deliveries share the lock as they begin, and a change waits for them."""
    take_advisory_lock(AdvisoryLock.CONTROLS, is_shared=not to_change)


def lock_new_accounts() -> None:
    """Wait for any other transaction that is choosing names for accounts."""
    take_advisory_lock(AdvisoryLock.NEW_ACCOUNTS)


def lock_history(agent_id: UUID) -> None:
    """Open or edit this agent's reviews one at a time, so that each counts the others in its totals and duplicates."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext('merehaven history'), hashtext(%s))", [str(agent_id)])


def lock_person(person_id: UUID) -> Person:
    return get_visible(Person.objects.select_for_update(no_key=True), person_id)


def lock_agent(agent_id: UUID) -> Agent:
    return get_visible(Agent.objects.select_for_update(no_key=True), agent_id)


def lock_draft(policy_id: UUID, *, revision: int) -> Policy:
    draft = get_visible(Policy.objects.select_for_update(no_key=True), policy_id)
    if draft.number is not None:
        raise Conflict(f"This has been published, as version {draft.number}. Start a new draft to change it.")
    if draft.revision != revision:
        raise Conflict("The draft has changed since you opened this page. Look at it again first.")
    return draft


def lock_batch(batch_id: UUID) -> Batch:
    return get_visible(Batch.objects.select_for_update(no_key=True), batch_id)


def lock_thread(thread_id: UUID) -> Thread:
    return get_visible(_locking_threads().select_related("agent"), thread_id)


def _locking_threads() -> QuerySet[Thread]:
    return Thread.objects.select_for_update(no_key=True, of=["self"]).defer("values")


def lock_pause_of(review_id: UUID) -> Thread | None:
    """Lock what closing a review may touch: its thread, then the reviews of its batch. Returns the thread, if any."""
    second_review = Review.objects.filter(pause=OuterRef("pauses"), position=1)
    thread = _locking_threads().filter(pauses__reviews=review_id).annotate(is_batch=Exists(second_review)).first()
    reviews = Review.objects.select_for_update(no_key=True)
    if thread is None:
        list(reviews.filter(pk=review_id).values("pk"))
    elif thread.is_batch:
        pause = Review.objects.filter(pk=review_id).values("pause")
        list(reviews.filter(pause__in=pause).order_by("number").values("pk"))
    return thread


def lock_turn(review_ids: Sequence[UUID]) -> None:
    """Lock several reviews of one thread, and the thread, in the usual order."""
    lock_pause_of(min(review_ids))
    list(Review.objects.select_for_update(no_key=True).filter(pk__in=review_ids).order_by("number").values("pk"))


def _locking(viewer: Person) -> QuerySet[Review]:
    rows = reviews_for(viewer).select_for_update(no_key=True, of=["self"])
    return rows.select_related("pause", "policy", "agent", "team").defer("pause__payload")


def lock_review(review_id: UUID, *, viewer: Person) -> Review:
    return get_visible(_locking(viewer), review_id)


def lock_open_reviews(review_ids: Collection[UUID], *, viewer: Person) -> list[Review]:
    if not 0 < len(review_ids) <= MAX_AT_ONCE:
        raise Invalid(f"Choose from 1 to {MAX_AT_ONCE} reviews.")
    reviews = list(_locking(viewer).filter(pk__in=review_ids).order_by("number"))
    if len(reviews) < len(set(review_ids)):
        raise NotVisible("There is no such review, or it is not yours to see.")
    for review in reviews:
        require_open(review)
    return reviews


def require_open(review: Review) -> None:
    if review.status == ReviewStatus.DECIDED:
        raise Conflict(f"{review} has already been decided.")
    if review.status == ReviewStatus.WITHDRAWN:
        raise Conflict(f"{review} has been withdrawn. {review.pause.cause if review.pause else ''}".strip())


def live_claim(review: Review, *, token: UUID, holder: Person, now: datetime) -> Claim:
    """The locked review's live claim, provided that it is this holder's and has this token."""
    require_open(review)
    claim = unended_claim(review)
    if claim is None or not claim.is_live(now):
        raise ClaimLost(f"You no longer hold {review}. Claim it again to go on; any draft is saved.")
    if claim.person_id != holder.pk:
        raise ClaimLost(f"Your claim has ended and {claim.person} has {review}. Any draft is saved.")
    if claim.token != token and not review.claims.filter(person=holder, token=token).exists():
        raise ClaimLost(f"That is not the token of your claim on {review}. Claim it again; any draft is saved.")
    if claim.token != token:
        raise ClaimLost(f"You have claimed {review} again since, perhaps in another tab. Any draft is saved.")
    return claim


def unended_claim(review: Review) -> Claim | None:
    return get_or_none(Claim.objects.filter(review=review, ended_at=None))
