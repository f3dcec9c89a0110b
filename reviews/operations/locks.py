"""Locks. Those on rows leave keys alone, so inserting a receipt about a locked row never waits."""

from collections.abc import Collection
from datetime import datetime
from enum import IntEnum, unique
from typing import Any
from uuid import UUID

from django.db.models import QuerySet, Subquery

from ..domain.errors import ClaimLost, Conflict, Invalid, NotVisible
from ..models import Agent, Claim, Pause, Person, Policy, Review, ReviewStatus, Thread, prepared
from ..models.compiled import compiled
from ..queries.access import one, reviews_for, the

MAX_AT_ONCE = 200


@unique
class Turn(IntEnum):
    """What is done by one transaction at a time, across the installation."""

    CONTROLS = 1
    ERASURE = 2
    COUNTING = 3


def wait_for_turn(turn: Turn, *, is_shared: bool = False) -> None:
    prepared.run(f"SELECT pg_advisory_xact_lock{'_shared' * is_shared}(hashtext('merehaven'), {turn:d})", [])


def try_for_turn(turn: Turn) -> bool:
    [(is_ours,)], _ = prepared.run(f"SELECT pg_try_advisory_xact_lock(hashtext('merehaven'), {turn:d})", [])
    return bool(is_ours)


def lock_controls(*, to_change: bool = False) -> None:
    """Deliveries share this as they begin, and a stop or a change of stage waits for them."""
    wait_for_turn(Turn.CONTROLS, is_shared=not to_change)


def lock_person(person_id: UUID) -> Person:
    return the(Person, _person.first(person_id))


@compiled
def _person(person_id: UUID) -> QuerySet[Person]:
    return Person.objects.select_for_update(no_key=True).filter(pk=person_id)


def lock_agent(agent_id: UUID) -> Agent:
    return one(Agent.objects.select_for_update(no_key=True), agent_id)


def lock_draft(policy_id: UUID, *, revision: int) -> Policy:
    draft = one(Policy.objects.select_for_update(no_key=True), policy_id)
    if draft.number is not None:
        raise Conflict(f"This has been published, as version {draft.number}. Start a new draft to change it.")
    if draft.revision != revision:
        raise Conflict("The draft has changed since you opened this page. Look at it again first.")
    return draft


def lock_thread(thread_id: UUID) -> Thread:
    return the(Thread, _thread.first(thread_id))


@compiled
def _thread(thread_id: UUID) -> QuerySet[Thread]:
    return _locking_threads().filter(pk=thread_id)


def _locking_threads() -> QuerySet[Thread]:
    return Thread.objects.select_for_update(no_key=True, of=["self"]).select_related("agent__policy").defer("values")


def lock_pause_of(review_id: UUID) -> Thread | None:
    """What closing a review may touch: its thread and, in order, the reviews of its batch. None if it has no thread."""
    thread: Any = _thread_of.first(review_id)
    if thread is None:
        list(Review.objects.filter(pk=review_id).select_for_update(no_key=True).values("pk"))
    elif thread.batch_id:
        _batch(thread.batch_id)
    return thread  # type: ignore[no-any-return]


@compiled
def _thread_of(review_id: UUID) -> QuerySet[Thread]:
    """With `batch_id`, the review's pause if that has several."""
    pause = Pause.objects.filter(reviews=review_id)
    batch = Review.objects.filter(pause__in=pause.values("pk"), position=1)
    return (
        _locking_threads()
        .filter(pk=Subquery(pause.values("thread")[:1]))
        .annotate(batch_id=Subquery(batch.values("pause")))
    )


@compiled
def _batch(pause_id: UUID) -> QuerySet[Review, tuple[UUID]]:
    return Review.objects.filter(pause=pause_id).select_for_update(no_key=True).order_by("number").values_list("pk")


def _locking(viewer: Person) -> QuerySet[Review]:
    rows = reviews_for(viewer).select_for_update(no_key=True, of=["self"])
    return rows.select_related("pause", "policy", "agent", "team").defer("pause__payload")


def lock_review(review_id: UUID, *, viewer: Person) -> Review:
    return the(Review, _review.first(review_id, viewer))


@compiled
def _review(review_id: UUID, viewer: Person) -> QuerySet[Review]:
    return _locking(viewer).filter(pk=review_id)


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
    claim = unended_claim.first(review.pk)
    if claim is None or not claim.is_live(now):
        raise ClaimLost(f"You no longer hold {review}. Claim it again to go on; any draft is saved.")
    if claim.person_id != holder.pk:
        raise ClaimLost(f"Your claim has ended and {claim.person} has {review}. Any draft is saved.")
    if claim.token != token:
        raise ClaimLost(f"That is not the token of your claim on {review}. Claim it again; any draft is saved.")
    return claim


@compiled
def unended_claim(review_id: UUID) -> QuerySet[Claim]:
    return Claim.objects.filter(review=review_id, ended_at=None)
