"""Passing a review to other people."""

from collections.abc import Collection, Sequence
from datetime import datetime
from uuid import UUID

from django.db import transaction

from ..controls.alarms import raise_alarm
from ..core.access import require
from ..core.locks import live_claim, lock_open_reviews, lock_person, lock_review, require_open
from ..core.messages import check_message
from ..core.receipts import Actor, append
from ..core.responsibility import managers_in
from ..domain.errors import Conflict, Invalid
from ..domain.roles import DECIDERS, MANAGERS
from ..domain.values import JsonObject
from ..models import Alarm, AlarmKind, ClaimEnd, Person, ReceiptKind, Review, Team
from ..notifications.events import Event
from ..notifications.notify import announce, clear_notifications
from ..oversight import hooks
from ..routing.ask_about_amount import ask_if_limited
from ..routing.daily_caps import why_no_room
from ..routing.eligibility import why_not_to, why_unfit
from .claim import end_claim, take_back
from .drafts import keep_only_comments
from .end_assignment import delegated_escalation, end_assignment
from .end_hold import end_hold

_REFUSALS_NAMED = 10


def escalate(*, review_id: UUID, token: UUID, message: str, by: Person, now: datetime) -> Review:
    """Leave a claimed review to its team's managers."""
    require(by, DECIDERS)
    check_message(message)
    with transaction.atomic():
        review = lock_review(review_id, viewer=by)
        held = live_claim(review, token=token, holder=by, now=now)
        if review.managers_only:
            raise Conflict(f"{review} is already with the managers. Release it or reassign it instead.")
        end_claim(held, ClaimEnd.ESCALATED, now=now)
        if not hooks.end_if_probe(review, "Escalated", doubts=True, by=by, now=now):
            review.managers_only = True
            bring_in_managers(review, message, by=by, now=now)
    return review


def bring_in_managers(review: Review, message: str, *, by: Actor, now: datetime) -> None:
    end_hold(review, by=by, now=now)
    review.escalated_at = review.escalated_at or now
    review.assignee = None
    review.save(update_fields=["escalated_at", "managers_only", "assignee"])
    details = {"change": "escalated", "message": message}
    append(ReceiptKind.ASSIGNMENT, "Escalated to a manager", details, by=by, at=now, review=review)
    # A person's note may quote the customer, so it stays in the app.
    text = f"{by} escalated {review}." if isinstance(by, Person) else f"{review} needs a manager. {message}"
    managers = managers_in([review.team_id])
    announce(Event.REVIEW_ESCALATED, text, about=review, people=[each for each in managers if each != by], now=now)
    unattended = f"Reviews are being escalated in {review.team}, which has no available manager. An admin can add one."
    if not managers and not Alarm.objects.filter(text=unattended, cleared_at=None).exists():
        raise_alarm(AlarmKind.NO_MANAGER, unattended, agent=None, thread=None, now=now)


def reassign(*, review_id: UUID, to: Person | Team, message: str, by: Person, now: datetime) -> Review:
    """Give a review to one eligible person, or to a team's pool. This ends any claim, and answers any escalation."""
    return reassign_all(review_ids=[review_id], to=to, message=message, by=by, now=now)[0]


def reassign_all(
    *, review_ids: Collection[UUID], to: Person | Team, message: str, by: Person, now: datetime
) -> list[Review]:
    """Reassign several reviews: all of them, or none."""
    require(by, MANAGERS)
    check_message(message, required=True)
    with transaction.atomic():
        if isinstance(to, Person):
            to = lock_person(to.pk)  # Or marking them away at this moment would miss these reviews.
        reviews = lock_open_reviews(review_ids, viewer=by)
        refusals = []
        for review in reviews:
            try:
                _require_fit(review, to, now)
            except Invalid as refusal:
                refusals.append(refusal)
            else:
                move(review, to, message, verb="Reassigned", by=by, now=now)
        if refusals:
            raise _together(refusals)
    return reviews


def _together(refusals: Sequence[Invalid]) -> Invalid:
    """One refusal that names the first few reviews, so that a manager need not find them one attempt at a time."""
    (field,) = refusals[0].fields
    sentences = [str(refusal) for refusal in refusals[:_REFUSALS_NAMED]]
    if len(refusals) > _REFUSALS_NAMED:
        sentences.append(f"Nor can {len(refusals) - _REFUSALS_NAMED} more.")
    return Invalid.at(field, "\n".join(sentences))


def hand_over(*, review_id: UUID, token: UUID, to: Person, message: str, by: Person, now: datetime) -> Review:
    require(by, DECIDERS)
    check_message(message, required=True)
    with transaction.atomic():
        to = lock_person(to.pk)
        review = lock_review(review_id, viewer=by)
        held = live_claim(review, token=token, holder=by, now=now)
        if to.pk == by.pk:
            raise Invalid.at("person", "You hold it already. Choose a colleague.")
        hooks.require_own_view_first(review, by)  # A refusal could name the amount.
        _require_fit(review, to, now)
        end_claim(held, ClaimEnd.HANDED_OVER, now=now)
        if not hooks.end_if_probe(review, "Handed over", by=by, now=now):
            move(review, to, message, verb="Handed over", by=by, now=now)
    return review


def _require_fit(review: Review, to: Person | Team, now: datetime) -> None:
    if isinstance(to, Team):
        field = "team"
        reason = why_not_to(review, to)
    else:
        field = "person"
        reason = why_unfit(review, to) or why_no_room(review, to, now, with_assigned=True)
    if reason:
        raise Invalid.at(field, f"{review} cannot go to {to}. {reason}")


def move(review: Review, to: Person | Team, message: str, *, verb: str, by: Actor, now: datetime) -> None:
    """Move a locked review to a person or team that has been found fit for it."""
    end_hold(review, by=by, now=now)
    before = _place(review)
    person = to if isinstance(to, Person) else None
    escalation = delegated_escalation(review)
    review.team = to if isinstance(to, Team) else review.team
    review.assignee = person
    if isinstance(by, Person) and by.role in MANAGERS:  # Only a manager's own act answers an escalation.
        if review.escalated_at:
            escalation = {"managers_only": review.managers_only}
        review.escalated_at = None
        review.managers_only = False
    review.save(update_fields=["team", "assignee", "escalated_at", "managers_only"])
    clear_notifications(review, now=now)
    by_whom = f" by {by}" if isinstance(by, Person) else ""
    text = f"{review} was {verb.lower()} to {to}{by_whom}."
    take_back(review, ClaimEnd.TAKEN_BACK, telling=f"{text} Your draft is saved.", now=now)
    details: JsonObject = {
        "change": verb.lower().replace(" ", "_"),
        "from": before,
        "to": _place(review),
        "message": message,
    }
    if person and escalation:
        details["escalation"] = escalation
    append(ReceiptKind.ASSIGNMENT, f"{verb} to {to}", details, by=by, at=now, review=review)
    announce(Event.REVIEW_ASSIGNED, text, about=review, people=[person] if person and person != by else [], now=now)
    ask_if_limited(review, now=now)


def _place(review: Review) -> JsonObject:
    return {"team": review.team.name, "person": review.assignee and review.assignee.username}


def stand_down(*, review_id: UUID, message: str, by: Person, now: datetime) -> Review:
    """Bar oneself from a review for good, for a conflict of interest. It takes back one's approval."""
    require(by, DECIDERS)
    check_message(message, required=True)
    with transaction.atomic():
        review = lock_review(review_id, viewer=by)
        require_open(review)
        if by.pk not in review.stood_down:
            for held in review.claims.filter(person=by, ended_at=None):
                end_claim(held, ClaimEnd.STOOD_DOWN, now=now)
            details = {"change": "stood_down", "message": message, "approval_withdrawn": by.pk in review.approvers}
            review.stood_down.append(by.pk)
            review.approvers = [person for person in review.approvers if person != by.pk]
            review.save(update_fields=["stood_down", "approvers"])
            keep_only_comments(review.drafts.filter(person=by))
            if not hooks.end_if_probe(review, "Stood down", by=by, now=now):
                append(ReceiptKind.ASSIGNMENT, "Stood down", details, by=by, at=now, review=review)
            if review.assignee_id == by.pk:
                end_assignment(review, now=now)
    return review
