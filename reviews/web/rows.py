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
from .tags import Due, due_by, left

_KEPT = 1000


class Row(NamedTuple):
    pk: UUID
    reference: str
    cells: SafeString


def row_of(review: Listed, viewer: Person, now: datetime) -> Row:
    is_mine, until = review.held__person__username == viewer.username, review.held__expires_at
    return _render(review, due_by(review.due_at, now), is_mine, left(until) if until else "")


@lru_cache(_KEPT)
def _render(review: Listed, due: Due, is_mine: bool, time_left: str) -> Row:
    """The template is given nothing but the arguments, so what is kept can never be out of date or another's."""
    context = {"review": review, "due": due, "is_mine": is_mine, "time_left": time_left}
    names = {"risk": Risk(review.risk).name.capitalize(), "priority": Priority(review.priority).name.capitalize()}
    return Row(review.id, review.reference, render_to_string("parts/review_cells.html", context | names))
