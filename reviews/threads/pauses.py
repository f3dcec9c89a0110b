"""Ending a pause, so that no decision on it is ever lost in silence."""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet

from ..core.receipts import Actor, append
from ..domain.proposals import DecisionType
from ..domain.versions import FIRST_VERSION
from ..models import (
    UNDELIVERED,
    ActorType,
    ClaimEnd,
    Decision,
    Pause,
    PauseStatus,
    ReceiptKind,
    ReviewStatus,
    Thread,
    Unreported,
)
from ..notifications.notify import clear_notifications, notify_in_app
from ..queue.claim import take_back

_APPROVALS = (DecisionType.APPROVE, DecisionType.EDIT)
_SUMMARIES = {
    PauseStatus.APPLIED: "Delivered to the agent",
    PauseStatus.SUPERSEDED: "Not delivered: superseded",
    PauseStatus.STALE: "Not applied: stale",
    PauseStatus.FAILED: "Delivery failed, and the agent may have acted",
}
_USUAL_FIELDS = (
    "type",
    "person",
    "decided_at",
    "receipt__body",
    "receipt__review",
    "receipt__details__body",
    "review__agent",
    "review__amount",
    "review__currency",
    "review__decided_by",
    "review__policy__number",
    "review__probe_for",
    "review__replaces",
    "review__result",
    "review__subject",
)
"""What ending or delivering a pause usually reads of a decision. Any other field costs a query when it is read."""


def final_decisions(pause_id: UUID) -> list[Decision]:
    rows = Decision.objects.filter(review__pause=pause_id, is_final=True)
    rows = rows.select_related("receipt__details", "review__policy").only(*_USUAL_FIELDS)
    return list(rows.order_by("review__position"))


def undelivered(thread_id: UUID) -> QuerySet[Pause]:
    return Pause.objects.filter(thread=thread_id, status__in=UNDELIVERED).defer("payload").order_by("created_at", "pk")


def end_pause(
    pause: Pause,
    status: PauseStatus,
    cause: str = "",
    *,
    thread: Thread,
    now: datetime,
    by: Actor = ActorType.SYSTEM,
    decisions: Sequence[Decision] = (),
) -> None:
    """End a pause of a locked thread: give each decision a delivery receipt, and withdraw what is left.

    `decisions` are its final ones, if the caller has read them already.
    """
    is_asked_again = pause.status == PauseStatus.FAILED
    pause.status = status
    pause.cause = cause
    pause.ended_at = now
    pause.save(update_fields=["status", "cause", "ended_at"])
    for decision in decisions or final_decisions(pause.pk):
        is_shadow = pause.told_no and status is PauseStatus.APPLIED
        details = {"decision": decision.pk, "status": status, "cause": cause, "begun_at": pause.begun_at}
        details["told_no"] = is_shadow
        if thread.version != FIRST_VERSION:
            details["version"] = thread.version
        review = decision.review
        append(
            ReceiptKind.DELIVERY,
            "Shadow: the agent was told no" if is_shadow else _SUMMARIES[status],
            details,
            by=by,
            at=now,
            thread=thread,
            review=review,
            parent=decision.receipt,
        )
        may_act = status is PauseStatus.APPLIED and not is_shadow and decision.type in _APPROVALS
        if may_act and not review.receipts.filter(kind=ReceiptKind.OUTCOME).exists():
            row = Unreported(review=review, agent_id=review.agent_id)
            Unreported.objects.bulk_create([row], ignore_conflicts=True)  # A request's answer may be taken again.
        if decision.person_id and status is not PauseStatus.APPLIED:
            ending = "is asked again, in a new review" if is_asked_again else f"ended as {status}"
            subject = review if is_asked_again else f"Your decision on {review}"
            notify_in_app(decision.person_id, f"{subject} {ending}.", review=review, now=now)
    if status in (PauseStatus.SUPERSEDED, PauseStatus.STALE):
        _withdraw_reviews(pause, thread, by, now)


def _withdraw_reviews(pause: Pause, thread: Thread, by: Actor, now: datetime) -> None:
    rows = pause.reviews.select_for_update(no_key=True, of=["self"]).select_related("policy").defer("frozen", "search")
    for review in rows.order_by("number"):
        if review.status == ReviewStatus.OPEN:
            take_back(review, ClaimEnd.WITHDRAWN, telling=f"{review} was withdrawn. {pause.cause}", now=now)
            details = {"cause": pause.cause}
            summary = f"Withdrawn: {review.title}"
            append(ReceiptKind.WITHDRAWAL, summary, details, by=by, at=now, thread=thread, review=review)
        review.status = ReviewStatus.WITHDRAWN
        review.closed_at = review.closed_at or now
        review.save(update_fields=["status", "closed_at"])
        clear_notifications(review, now=now)


def supersede_undelivered(thread: Thread, cause: str, *, now: datetime, by: Actor = ActorType.SYSTEM) -> None:
    for pause in undelivered(thread.pk):
        end_pause(pause, PauseStatus.SUPERSEDED, cause, thread=thread, now=now, by=by)
