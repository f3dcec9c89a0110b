"""Keeping a proposal from the reviewer who must first give their own view of it."""

from uuid import UUID

from django.db.models import QuerySet

from ..domain.blind import TITLE, veiled
from ..domain.errors import Conflict
from ..domain.roles import Role
from ..domain.urgency import Risk
from ..models import BlindView, Person, Review, ReviewStatus
from ..models.compiled import compiled


def awaited_from(person: Person) -> QuerySet[BlindView]:
    return BlindView.objects.filter(person=person, view="", review__status=ReviewStatus.OPEN)


def is_blind(review: Review, viewer: Person) -> bool:
    may_be = viewer.role == Role.REVIEWER and review.status == ReviewStatus.OPEN
    return may_be and _awaited.exists(viewer, review.pk)


@compiled
def _awaited(person: Person, review_id: UUID) -> QuerySet[BlindView]:
    return awaited_from(person).filter(review=review_id)


def require_sighted(review: Review, person: Person) -> None:
    if is_blind(review, person):
        raise Conflict(f"{review} is a blind review. Record your own view of it first.")


def veil(review: Review) -> Review:
    """A copy to show, which must never be saved. It has only what says nothing of the proposal."""
    kept = ("id", "agent", "team", "assignee", "status", "subject", "currency", "priority", "created_at", "due_at")
    shown = Review(**{name: getattr(review, name) for name in kept}, title=TITLE, risk=Risk.UNRATED)
    shown.snapshot = veiled(review.snapshot)
    return shown
