"""Passing an absent person's reviews to their stand-in, who gains no authority by it."""

from datetime import datetime

from ..domain.roles import MANAGERS
from ..models import Absence, ActorType, Person, Review, ReviewStatus
from ..queue.assign import move
from ..queue.end_assignment import delegated_escalation
from ..routing.daily_caps import why_no_room
from ..routing.eligibility import why_unfit


def pass_to_stand_in(absence: Absence, *, now: datetime) -> None:
    """Give the stand-in each assigned review that they could decide in their own right. Both people are locked.

    It keeps to the teams of the manager who chose the stand-in, who has no say in any other.
    """
    stand_in = absence.stand_in
    if stand_in is None:
        return
    assigned = Review.objects.filter(
        assignee=absence.person, status=ReviewStatus.OPEN, probe_for=None, team__in=absence.team_ids
    )
    message = f"{stand_in} stands in for {absence.person}, who is away."
    for review in assigned.defer("search").select_for_update(no_key=True).order_by("number"):
        if _may_take(review, stand_in, now):
            move(review, stand_in, message, verb="Passed", by=ActorType.SYSTEM, now=now)


def _may_take(review: Review, stand_in: Person, now: datetime) -> bool:
    if stand_in.role not in MANAGERS and _was_left_to_managers(review):
        return False
    return not (why_unfit(review, stand_in) or why_no_room(review, stand_in, now, with_assigned=True))


def _was_left_to_managers(review: Review) -> bool:
    """Whether someone escalated it. A manager who then gave it to one reviewer did not give it to their stand-in."""
    escalation = delegated_escalation(review)
    return review.managers_only or bool(escalation and escalation["managers_only"])
