"""Putting a review aside until a time or a reply. It stays its holder's, and managers see why."""

from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction

from ..core.access import claim_next_only_teams, require
from ..core.locks import live_claim, lock_review
from ..core.messages import check_message
from ..core.receipts import append
from ..domain.errors import Invalid, NotAllowed
from ..domain.roles import DECIDERS
from ..models import ClaimEnd, OnHold, Person, ReceiptKind, Review, ReviewStatus
from ..oversight import hooks
from .claim import end_claim
from .end_hold import restart_deadline

MOST_HELD_WHERE_NONE_IS_SKIPPED = 3
LONGEST_HOLD = timedelta(days=30)
LONGEST_WAIT_FOR_A_REPLY = timedelta(days=7)


def put_on_hold(
    *, review_id: UUID, token: UUID, until: datetime | None, message: str, by: Person, now: datetime
) -> Review:
    """End the claim, and keep the review for the person. With no `until`, the hold lasts until someone replies."""
    require(by, DECIDERS)
    check_message(message, required=True)
    if until and not now < until <= now + LONGEST_HOLD:
        raise Invalid.at("until", f"Choose a time within the next {LONGEST_HOLD.days} days.")
    with transaction.atomic():
        review = lock_review(review_id, viewer=by)
        held = live_claim(review, token=token, holder=by, now=now)
        hooks.require_own_view_first(review, by)
        _require_room(review, by)
        end_claim(held, ClaimEnd.ON_HOLD, now=now)
        if hooks.end_if_probe(review, "Put on hold", by=by, now=now):
            return review
        review.assignee = by
        review.save(update_fields=["assignee"])
        hold = OnHold(
            review=review,
            until=until or now + LONGEST_WAIT_FOR_A_REPLY,
            ends_on_reply=until is None,
            stops_deadline=review.policy.hold_stops_deadline,
        )
        if hold.stops_deadline:
            _stop_deadline(review, hold, now)
        details = {
            "change": "on_hold",
            "message": message,
            "until": hold.until,
            "ends_on_reply": hold.ends_on_reply,
            "stops_deadline": hold.stops_deadline,
        }
        hold.receipt = append(ReceiptKind.ASSIGNMENT, "Put on hold", details, by=by, at=now, review=review)
        hold.save(force_insert=True)
    return review


def _require_room(review: Review, person: Person) -> None:
    """Where nobody may skip a case, only a few can be put aside. The calls of one thread count as one."""
    if review.team_id not in claim_next_only_teams(person):
        return
    holds = OnHold.objects.filter(
        review__assignee=person, review__team=review.team_id, review__status=ReviewStatus.OPEN
    )
    threads = set(holds.values_list("review__pause__thread", flat=True)) - {review.pause and review.pause.thread_id}
    if len(threads) >= MOST_HELD_WHERE_NONE_IS_SKIPPED:
        raise NotAllowed(f"You have {len(threads)} cases on hold, which is the most in {review.team}.")


def _stop_deadline(review: Review, hold: OnHold, now: datetime) -> None:
    """Move the deadline and the next step past the hold. One that has been missed stays missed."""
    calendar = review.team.calendar
    if review.due_at > now:
        hold.minutes_to_deadline = calendar.minutes_between(now, review.due_at)
    if review.escalation_step_at:
        hold.minutes_to_step = calendar.minutes_between(now, review.escalation_step_at)
    restart_deadline(review, hold, at=hold.until, now=now)
