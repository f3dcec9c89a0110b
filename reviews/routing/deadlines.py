"""Setting a review's deadline and its next rung, in its team's working time. The caller saves the review."""

from datetime import datetime

from ..domain.urgency import band_at
from ..models import Review
from ..rules.ladder import Rung


def start_clock(review: Review, minutes: int, *, now: datetime) -> None:
    review.due_at = review.team.calendar.add(now, minutes)
    review.band = band_at(now, due_at=review.due_at)
    set_rung(review, after=None, since=now)


def set_rung(review: Review, *, after: Rung | None, since: datetime) -> None:
    following = review.policy.terms.ladder.after(after, review.snapshot.routing.route.deadline_minutes)
    review.rung = ""
    review.rung_at = None
    if following:
        review.rung = following[0]
        review.rung_at = review.team.calendar.add(since, following[1])
