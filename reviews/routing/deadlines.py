"""Setting a review's deadline and its next step, in its team's working time. The caller saves the review."""

from datetime import datetime
from itertools import takewhile

from ..domain.urgency import band_at
from ..models import Review
from ..rules.ladder import EscalationStep, Ladder


def set_deadline(review: Review, minutes: int, *, now: datetime) -> None:
    review.due_at = review.team.calendar.add(now, minutes)
    review.band = band_at(now, due_at=review.due_at)
    set_escalation_step(review, after=None, since=now)


def set_escalation_step(review: Review, *, after: EscalationStep | None, since: datetime) -> None:
    following = review.policy.terms.ladder.after(after, review.current.routing.route.deadline_minutes)
    review.escalation_step = ""
    review.escalation_step_at = None
    if following:
        review.escalation_step, minutes = following
        review.escalation_step_at = review.team.calendar.add(since, minutes)


def bring_deadline_forward(review: Review, *, now: datetime) -> None:
    """Give an open review its route's time from now, if it has more than that left."""
    minutes = review.current.routing.route.deadline_minutes
    review.due_at = min(review.due_at, review.team.calendar.add(now, minutes))
    review.band = band_at(now, due_at=review.due_at)


def resume_ladder(review: Review, earlier: Ladder, *, now: datetime) -> None:
    """Plan the next step again, once the ladder or the deadline has changed. No step is taken twice."""
    order = list(EscalationStep)
    taken = list(takewhile(lambda step: step != review.escalation_step, earlier.times(0)))
    untaken = order[order.index(taken[-1]) + 1 :] if taken else order
    deadline = review.current.routing.route.deadline_minutes
    offsets = {step: at - deadline for step, at in review.policy.terms.ladder.times(deadline).items()}
    step = next((step for step in untaken if step in offsets), None)
    review.escalation_step = step or ""
    review.escalation_step_at = None
    if step:
        calendar = review.team.calendar
        left = calendar.minutes_between(now, review.due_at)
        # People get all of their time before a decline, however late the review already is.
        late = 0 if step is EscalationStep.DECLINE else calendar.minutes_between(review.due_at, now)
        review.escalation_step_at = calendar.add(now, max(offsets[step] + left - late, 0))
