"""Taking, keeping and giving up a review."""

from contextlib import suppress
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet

from ..core.access import claim_next_only_teams, live_claims, require
from ..core.locks import live_claim, lock_person, lock_review, require_open, unended_claim
from ..core.messages import check_message
from ..core.receipts import append
from ..domain.errors import Conflict, NotAllowed
from ..domain.roles import DECIDERS
from ..models import Claim, ClaimEnd, Person, ReceiptKind, Review, ReviewStatus
from ..notifications.notify import notify_in_app
from ..oversight import hooks
from ..routing.daily_caps import spent, why_no_room
from ..routing.eligibility import decidable_by, limits_of, obstacle
from .draft_fields import Fields
from .drafts import store_draft
from .end_assignment import end_assignment
from .end_hold import end_hold
from .queries.queue import EVERYTHING, QueueFilter, as_urgent_from_another_agent, claimable, expired_claims, to_claim
from .queries.turns import turn_of


def claim(*, review_id: UUID, by: Person, now: datetime) -> Claim:
    """Claim a particular review, or renew one's own claim on it."""
    require(by, DECIDERS)
    with transaction.atomic():
        _lock_if_limited(by)
        review = lock_review(review_id, viewer=by)
        require_open(review)
        if reason := obstacle(review, by):
            raise NotAllowed(reason)
        for allowance in spent(by, now):
            if allowance.team.pk == review.team_id and not live_claims(now).filter(review=review, person=by).exists():
                raise NotAllowed(allowance.refusal)
        return _take(review, by, now)


def claim_turn(*, review_id: UUID, by: Person, now: datetime) -> Claim:
    """Claim a review, and with it each other call on its page that the person may decide."""
    with transaction.atomic():
        held = claim(review_id=review_id, by=by, now=now)
        _claim_other_calls(held.review, by, now)
    return held


def _claim_other_calls(review: Review, by: Person, now: datetime) -> None:
    others = turn_of(review).others.filter(status=ReviewStatus.OPEN)
    if not others.exists():
        return
    # Choosing one team's review is no way to choose one of a "Claim next" only team.
    strict = [team for team in claim_next_only_teams(by) if team != review.team_id]
    theirs = others.filter(decidable_by(by, limits_of(by))).exclude(team__in=strict)
    # A call that someone else has locked is being claimed or decided by them.
    for other in theirs.select_for_update(no_key=True, skip_locked=True, of=["self"]):
        if not why_no_room(other, by, now):
            with suppress(Conflict):
                _take(other, by, now)


def claim_next(*, wanted: QueueFilter = EVERYTHING, by: Person, now: datetime) -> Claim | None:
    """Claim the top review that the person may decide and that matches the filter, if there is one.

    In a "Claim next" only team a reviewer holds one review at a time, and gets back one that they let expire.
    """
    require(by, DECIDERS)
    lost: list[UUID] = []
    while True:
        with transaction.atomic():
            _lock_if_limited(by)
            strict = claim_next_only_teams(by)
            if strict and (held := live_claims(now).filter(person=by, review__team__in=strict).first()):
                return held
            full_teams = [allowance.team for allowance in spent(by, now)]
            matching = to_claim(wanted, by)
            rows = claimable(by, now).filter(matching).exclude(Q(pk__in=lost) | Q(team__in=full_teams))
            review = _choose(rows, matching, by, now)
            if review is None:
                return None
            try:
                return _take(review, by, now, renewing=False)
            except Conflict:
                # Someone claimed it between our query's snapshot and its lock.
                lost.append(review.pk)
                transaction.set_rollback(True)


def _lock_if_limited(person: Person) -> None:
    """Lock the person if a team limits what they take, so that simultaneous requests cannot each find room."""
    if claim_next_only_teams(person) or any(team.daily_cap for team in person.own_teams):
        lock_person(person.pk)


def _lock_first(rows: QuerySet[Review]) -> Review | None:
    return rows.defer("search").select_for_update(no_key=True, skip_locked=True, of=["self"]).first()


def _choose(rows: QuerySet[Review], matching: Q, person: Person, now: datetime) -> Review | None:
    """Pick and lock the person's next review, from the rows that they may claim."""
    if strict := claim_next_only_teams(person):
        expired = expired_claims(person, now).values("review")
        if owed := _lock_first(rows.filter(team__in=strict, pk__in=expired)):
            return owed
    top = _lock_first(rows)
    if top is None:
        return None
    last_agent_id = person.decisions.order_by("-decided_at").values_list("review__agent", flat=True).first()
    if last_agent_id == top.agent_id:
        top = _lock_first(as_urgent_from_another_agent(rows, top)) or top
    return hooks.choose_review(top, person, now, matching=matching)


def continue_or_claim_next(*, wanted: QueueFilter = EVERYTHING, by: Person, now: datetime) -> Claim | None:
    """Return the person's oldest live claim within the filter, or else claim the next turn. Two clicks claim one."""
    require(by, DECIDERS)
    with transaction.atomic():
        lock_person(by.pk)
        own = live_claims(now).filter(person=by, review__in=Review.objects.filter(to_claim(wanted, by)))
        if held := own.order_by("claimed_at", "review__number").first():
            return held
        if held := claim_next(wanted=wanted, by=by, now=now):
            _claim_other_calls(held.review, by, now)
        return held


def _take(review: Review, person: Person, now: datetime, *, renewing: bool = True) -> Claim:
    current = unended_claim(review)
    if current and current.is_live(now):
        if current.person_id != person.pk or not renewing:
            raise Conflict(f"{current.person} holds {review}.")
        return _extend(current, now)
    if current:
        end_claim(current, ClaimEnd.EXPIRED, now=current.expires_at)
    end_hold(review, by=person, now=now)
    return Claim.objects.create(review=review, person=person, claimed_at=now, expires_at=_expiry(now))


def renew(*, review_id: UUID, token: UUID, by: Person, now: datetime) -> Claim:
    """Extend a live claim, and the person's others on its page. It never takes back one that has ended."""
    with transaction.atomic():
        review = lock_review(review_id, viewer=by)
        held = _extend(live_claim(review, token=token, holder=by, now=now), now)
        others = turn_of(review).others.select_for_update(no_key=True, skip_locked=True, of=["self"])
        if ids := list(others.values_list("pk", flat=True)):
            live_claims(now).filter(person=by, review__in=ids).update(expires_at=held.expires_at)
    return held


def _extend(held: Claim, now: datetime) -> Claim:
    held.expires_at = _expiry(now)
    held.save(update_fields=["expires_at"])
    return held


def _expiry(now: datetime) -> datetime:
    return now + timedelta(seconds=settings.MEREHAVEN_CLAIM_SECONDS)


def release(
    *, review_id: UUID, token: UUID, by: Person, now: datetime, message: str = "", skip: bool = False
) -> Review:
    """Put a claimed review back in its team's queue. The draft is kept. "Claim next" passes over a skipped one."""
    require(by, DECIDERS)
    check_message(message)
    with transaction.atomic():
        review = lock_review(review_id, viewer=by)
        if review.team_id in claim_next_only_teams(by):
            raise NotAllowed(f"{review.team} takes work by “Claim next” only. Decide it, hand it over or escalate it.")
        end = ClaimEnd.SKIPPED if skip else ClaimEnd.RELEASED
        end_claim(live_claim(review, token=token, holder=by, now=now), end, now=now)
        details = {"change": end, "message": message}
        append(ReceiptKind.ASSIGNMENT, "Skipped" if skip else "Released", details, by=by, at=now, review=review)
        end_assignment(review, now=now)
    return review


def end_claim(held: Claim, end: ClaimEnd, *, now: datetime) -> None:
    held.ended_at = now
    held.ended_by = end
    held.save(update_fields=["ended_at", "ended_by"])


def take_back(review: Review, end: ClaimEnd, *, telling: str, now: datetime) -> None:
    """End whatever claim a locked review has, and tell its holder."""
    for held in review.claims.filter(ended_at=None):
        if held.is_live(now):
            notify_in_app(held.person_id, telling, review=review, now=now)
        end_claim(held, end, now=now)


def save_draft(*, review_id: UUID, fields: Fields, by: Person, now: datetime) -> bool:
    """Save a page's fields as a draft, even if its claim has run out. Returns whether all of them were kept.

    The decision form is not kept once the person can no longer use it, nor over a draft of a later version.
    """
    require(by, DECIDERS)
    with transaction.atomic():
        return store_draft(lock_review(review_id, viewer=by), fields, by=by, now=now)
