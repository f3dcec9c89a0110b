"""Ending a review's hold, and starting its deadline again if the hold had stopped it."""

from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet

from ..core.receipts import Actor, append
from ..domain.urgency import band_at
from ..models import ActorType, OnHold, ReceiptKind, Review, ReviewStatus
from ..models.notification import Topic
from ..notifications.notify import notify_in_app

_BATCH = 100


def restart_deadline(review: Review, hold: OnHold, *, at: datetime, now: datetime) -> None:
    """Give a locked review the working time that it had left, counted from `at`."""
    calendar = review.team.calendar
    if hold.minutes_to_deadline is not None:
        review.due_at = calendar.add(at, hold.minutes_to_deadline)
        review.band = band_at(now, due_at=review.due_at)
    if hold.minutes_to_step is not None:
        review.escalation_step_at = calendar.add(at, hold.minutes_to_step)
    review.save(update_fields=["due_at", "band", "escalation_step_at"])


def end_hold(review: Review, *, by: Actor, now: datetime) -> None:
    """End a locked review's hold, if it has one. Call it before the review's assignee changes."""
    hold = OnHold.objects.filter(review=review).first() if review.assignee_id else None
    if hold is None:
        return
    if hold.stops_deadline:
        restart_deadline(review, hold, at=min(now, hold.until), now=now)
    hold.delete()
    details = {"change": "off_hold", "due_at": review.due_at}
    append(ReceiptKind.ASSIGNMENT, "Taken off hold", details, by=by, at=now, review=review)


def due_holds(now: datetime) -> QuerySet[OnHold]:
    return OnHold.objects.filter(until__lte=now)


def end_due_holds(*, now: datetime) -> None:
    """Give each review whose hold is over back to the person who put it aside."""
    rows = Review.objects.filter(pk__in=due_holds(now).values("review")).defer("frozen", "amended", "search")
    with transaction.atomic():
        reviews = list(rows.select_for_update(no_key=True, skip_locked=True)[:_BATCH])
        for review in reviews:
            if review.status == ReviewStatus.OPEN and review.assignee_id and due_holds(now).filter(review=review):
                end_hold(review, by=ActorType.SYSTEM, now=now)
                text = f"{review} is off hold, and waits for you."
                notify_in_app(review.assignee_id, text, review=review, topic=Topic.WORK, now=now)
        due_holds(now).filter(review__in=reviews).delete()  # Those of reviews that have closed meanwhile.
