"""What a manager does to the team's work without deciding it."""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from django.db import transaction

from ..core.access import colleagues_of, get_visible, live_claims, require
from ..core.locks import lock_open_reviews, lock_person
from ..core.messages import check_message
from ..core.receipts import Actor, append
from ..domain.errors import Conflict
from ..domain.roles import DECIDERS, MANAGERS
from ..domain.urgency import Priority
from ..models import AbsenceStatus, ActorType, CapLift, ClaimEnd, Person, ReceiptKind, Review, ReviewStatus
from ..routing.daily_caps import allowances, spent, why_no_room
from ..routing.eligibility import obstacle, why_unfit
from .claim import take_back
from .end_assignment import end_assignment, return_to_queue


def take_back_claims(*, review_ids: Collection[UUID], message: str, by: Person, now: datetime) -> list[Review]:
    """End the live claims on these reviews. Returns the reviews that had one."""
    require(by, MANAGERS)
    check_message(message, required=True)
    with transaction.atomic():
        reviews = lock_open_reviews(review_ids, viewer=by)
        holders = dict(live_claims(now).filter(review__in=reviews).values_list("review", "person__username"))
        if not holders:
            raise Conflict(f"Nobody holds {reviews[0] if len(reviews) == 1 else 'any of those'}.")
        held = [review for review in reviews if review.pk in holders]
        for review in held:
            details = {"change": "taken_back", "message": message}
            summary = f"Taken back from {holders[review.pk]}"
            append(ReceiptKind.ASSIGNMENT, summary, details, by=by, at=now, review=review)
            end_assignment(review, now=now)
            take_back(review, ClaimEnd.TAKEN_BACK, telling=f"{by} took back {review}. Your draft is saved.", now=now)
    return held


def prioritise(
    *, review_ids: Collection[UUID], priority: Priority, message: str, by: Person, now: datetime
) -> list[Review]:
    require(by, MANAGERS)
    check_message(message, required=True)
    with transaction.atomic():
        reviews = lock_open_reviews(review_ids, viewer=by)
        name = priority.name.lower()
        for review in reviews:
            if review.priority != priority:
                before = Priority(review.priority).name.lower()
                review.priority = priority
                review.save(update_fields=["priority"])
                details = {"change": "priority", "from": before, "to": name, "message": message}
                append(ReceiptKind.ASSIGNMENT, f"Priority set to {name}", details, by=by, at=now, review=review)
    return reviews


def set_away(*, person_id: UUID, is_away: bool, by: Person, now: datetime) -> Person:
    """Mark someone as away, which returns their work, or as back. A reviewer may only mark themselves as back."""
    require(by, DECIDERS if person_id == by.pk and not is_away else MANAGERS)
    get_visible(colleagues_of(by), person_id)
    with transaction.atomic():
        person = lock_person(person_id)
        if person.is_away != is_away:
            person.is_away = is_away
            person.save(update_fields=["is_away"])
            details = {"change": "away", "person": person.pk, "away": is_away}
            if not is_away:  # Coming back early ends a planned absence.
                person.absences.filter(status=AbsenceStatus.UNDER_WAY).update(
                    status=AbsenceStatus.ENDED, changes_at=None
                )
            append(ReceiptKind.ACCESS, f"{person} is {'away' if is_away else 'back'}", details, by=by, at=now)
            return_work([person], by=by, now=now)
    return person


def lift_cap(*, person_id: UUID, message: str, by: Person, now: datetime) -> Person:
    """Lift a person's daily cap for the rest of today, in each of the manager's teams."""
    require(by, MANAGERS)
    check_message(message, required=True)
    person = get_visible(colleagues_of(by), person_id)
    capped = [each for each in allowances(person, now) if each.team.pk in by.team_ids and not each.is_lifted]
    if not capped:
        raise Conflict(f"{person} has no cap today in your teams.")
    with transaction.atomic():
        for allowance in capped:
            CapLift.objects.get_or_create(person=person, team=allowance.team, day=allowance.day)
        teams = [allowance.team.name for allowance in capped]
        details = {"change": "cap_lifted", "person": person.pk, "teams": teams, "message": message}
        append(ReceiptKind.ACCESS, f"Lifted today’s cap for {person}", details, by=by, at=now)
    return person


def lock_work_of(people: Collection[Person], *, now: datetime) -> list[Review]:
    """Lock the open reviews that these people hold or are assigned."""
    in_hand = live_claims(now).filter(person__in=people).values_list("review", flat=True)
    assigned = Review.objects.filter(assignee__in=people, status=ReviewStatus.OPEN).values_list("pk", flat=True)
    rows = Review.objects.filter(pk__in={*in_hand, *assigned}, status=ReviewStatus.OPEN).defer("search")
    return list(rows.select_for_update(no_key=True).order_by("number"))


def return_work(people: Collection[Person], *, by: Actor, now: datetime) -> None:
    """Return to the queue whatever these people hold or are assigned, and may no longer decide."""
    by_id = {person.pk: person for person in people}
    for review in lock_work_of(people, now=now):
        held = live_claims(now).filter(review=review, person__in=people).first()
        if review.assignee_id in by_id:
            assignee = by_id[review.assignee_id]
            reason = why_unfit(review, assignee) or why_no_room(review, assignee, now)
        else:
            reason = obstacle(review, by_id[held.person_id]) if held else ""
        if reason:
            return_to_queue(review, reason, by=by, now=now)
            take_back(review, ClaimEnd.TAKEN_BACK, telling=f"{review} has gone back to the queue. {reason}", now=now)


def return_work_over_cap(person: Person, *, now: datetime) -> None:
    """Once someone has reached a daily cap, return what is assigned to them, which they could not claim."""
    if spent(person, now):
        with transaction.atomic():
            return_work([lock_person(person.pk)], by=ActorType.SYSTEM, now=now)
