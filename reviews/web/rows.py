"""The cells of a row of the queue. The same rows are asked for again and again, so the latest are kept."""

from datetime import datetime
from functools import lru_cache
from typing import NamedTuple
from uuid import UUID

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from ..domain.urgency import Priority, Risk
from ..models import Person
from ..queries.listing import Listed
from .tags import Due, due_by, left, when

_KEPT = 1000
_RESULTS = {
    "approve": ("Approved", "ok"),
    "edit": ("Edited", "warn"),
    "reject": ("Rejected", "bad"),
    "respond": ("Answered", "info"),
}


class Row(NamedTuple):
    pk: UUID
    reference: str
    cells: SafeString


def row_of(review: Listed, viewer: Person, now: datetime) -> Row:
    if review.closed_at:
        return _render(review, None, when(review.closed_at), "")
    until = review.held__expires_at
    return _render(review, due_by(review.due_at, now), left(until) if until else "", _whose(review, viewer))


def _whose(review: Listed, viewer: Person) -> str:
    if holder := review.held__person__username:
        return "You" if holder == viewer.username else holder
    if assignee := review.assignee__username:
        return f"For {'you' if assignee == viewer.username else assignee}"
    if review.waits_for:
        return review.waits_for
    if review.left_to_policy:
        return f"For rule {review.rule}"
    return "Not for you" * (viewer.can_decide and not review.is_for_viewer)


@lru_cache(_KEPT)
def _render(review: Listed, due: Due | None, time: str, whose: str) -> Row:
    """The template is given nothing but the arguments, so what is kept can never be out of date or another's.

    `time` is when it closed, or else what is left of its claim.
    """
    context = {"review": review, "due": due, "time": time, "whose": whose, "result": _RESULTS.get(review.result)}
    names = {"risk": Risk(review.risk).name.capitalize(), "priority": Priority(review.priority).name.capitalize()}
    return Row(review.id, review.reference, render_to_string("parts/review_cells.html", context | names))
