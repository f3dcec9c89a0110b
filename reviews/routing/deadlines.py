"""Setting a review's deadline and its next step, in its team's working time. The caller saves the review."""

from datetime import datetime

from ..domain.urgency import band_at
from ..models import Review
from ..rules.ladder import EscalationStep


def set_deadline(review: Review, minutes: int, *, now: datetime) -> None:
    review.due_at = review.team.calendar.add(now, minutes)
    review.band = band_at(now, due_at=review.due_at)
    set_escalation_step(review, after=None, since=now)


def set_escalation_step(review: Review, *, after: EscalationStep | None, since: datetime) -> None:
    following = review.policy.terms.ladder.after(after, review.snapshot.routing.route.deadline_minutes)
    review.escalation_step = ""
    review.escalation_step_at = None
    if following:
        review.escalation_step, minutes = following
        review.escalation_step_at = review.team.calendar.add(since, minutes)
