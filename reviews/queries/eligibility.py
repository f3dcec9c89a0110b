"""Who may decide a review: once as a filter for the queue, and once with the reason for a single review."""

from django.db.models import Q

from ..domain.roles import DECIDERS, Role
from ..models import Person, Review


def decidable_by(person: Person) -> Q:
    if person.role not in DECIDERS:
        return Q(pk__in=[])
    condition = Q(team__in=person.team_ids) & ~Q(requested_by=person) & (Q(assignee=None) | Q(assignee=person))
    return condition if person.role == Role.MANAGER else condition & Q(escalated_at=None)


def obstacle(review: Review, person: Person, *, if_assigned: bool = False) -> str:
    """Why this person may not decide this review, or "". Assigning it would lift some obstacles."""
    name = person.username
    if not person.is_active or person.role not in DECIDERS:
        return f"{name} is not an active reviewer or manager."
    if review.team_id not in person.team_ids:
        return f"{name} is not in the team {review.team}."
    if review.requested_by_id == person.pk:
        return f"{name} requested this action, so someone else must decide it."
    if if_assigned:
        return ""
    if review.assignee_id not in (None, person.pk):
        return f"This review is assigned to {review.assignee}."
    if review.escalated_at and person.role != Role.MANAGER:
        return "This review has been escalated, so a manager must decide it."
    return ""
