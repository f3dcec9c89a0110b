"""Ending a review's assignment to one person, so that it does not wait for someone who will not decide it."""

from datetime import datetime

from django.db.models import Exists, F, OuterRef, QuerySet

from ..core.receipts import Actor, append
from ..core.responsibility import managers_in
from ..domain.values import JsonObject
from ..models import ActorType, Claim, Enquiry, ReceiptKind, Review, ReviewStatus
from ..notifications.events import Event
from ..notifications.notify import announce, clear_notifications, notify_in_app
from .end_hold import end_hold
from .queries.progress import story


def delegated_escalation(review: Review) -> JsonObject | None:
    """The escalation that a manager answered by assigning the review, read from the receipt of its last move."""
    if review.assignee_id is None:
        return None
    for receipt in story().filter(review=review, kind=ReceiptKind.ASSIGNMENT).reverse():
        content = receipt.content or {}
        if isinstance(content.get("to"), dict):
            escalation: JsonObject | None = content.get("escalation")
            return escalation
    return None


def end_assignment(review: Review, *, now: datetime) -> None:
    """Give a locked review back to its team. If its assignment had answered an escalation, escalate it again."""
    if review.assignee_id is None:
        return
    end_hold(review, by=ActorType.SYSTEM, now=now)
    escalation = delegated_escalation(review)
    review.assignee = None
    if escalation:
        review.escalated_at = now
        review.managers_only = escalation["managers_only"]
    review.save(update_fields=["assignee", "escalated_at", "managers_only"])
    clear_notifications(review, now=now)
    if escalation:
        details = {"change": "escalated_again", "message": "The person who was given it no longer has it."}
        append(ReceiptKind.ASSIGNMENT, "Back with the managers", details, by=ActorType.SYSTEM, at=now, review=review)
        text = f"{review} needs a manager again. The person who was given it no longer has it."
        announce(Event.REVIEW_ESCALATED, text, about=review, people=managers_in([review.team_id]), now=now)


def return_to_queue(review: Review, reason: str, *, by: Actor, now: datetime) -> None:
    """End a locked review's assignment, with a receipt that says why."""
    details = {"change": "returned", "message": reason}
    append(ReceiptKind.ASSIGNMENT, "Returned to the queue", details, by=by, at=now, review=review)
    end_assignment(review, now=now)


def return_lapsed(expired: QuerySet[Claim], *, now: datetime) -> None:
    """Unassign each locked review whose assignee had one of these expired claims. Call it before ending them.

    Someone who waits for an answer to their question keeps the reviews of that thread.
    """
    unanswered = Enquiry.objects.filter(
        answered_at=None, receipt__actor=OuterRef("person"), review__pause__thread=OuterRef("review__pause__thread")
    )
    assigned = expired.filter(~Exists(unanswered), review__assignee=F("person"), review__status=ReviewStatus.OPEN)
    for held in assigned.select_related("review", "person"):
        review = held.review
        return_to_queue(review, f"The claim of {held.person} ran out.", by=ActorType.SYSTEM, now=now)
        text = f"Your claim on {review} ran out, so it is no longer assigned to you."
        notify_in_app(held.person_id, text, review=review, now=now)
