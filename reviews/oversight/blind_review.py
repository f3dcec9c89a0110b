"""Keeping a proposal from the reviewer who must first give their own view of it."""

from django.db.models import QuerySet

from ..domain.errors import Conflict
from ..domain.roles import Role
from ..domain.urgency import Risk
from ..models import BlindView, Person, Review, ReviewStatus
from .blind_snapshots import TITLE, veiled


def awaited_from(person: Person) -> QuerySet[BlindView]:
    return BlindView.objects.filter(person=person, view="", review__status=ReviewStatus.OPEN)


def is_blind(review: Review, viewer: Person) -> bool:
    may_be = viewer.role == Role.REVIEWER and review.status == ReviewStatus.OPEN
    return may_be and BlindView.objects.filter(review=review, person=viewer, view="").exists()


def require_sighted(review: Review, person: Person) -> None:
    if is_blind(review, person):
        raise Conflict(f"{review} is a blind review. Record your own view of it first.")


def veil(review: Review) -> Review:
    """A copy of the review with nothing of its proposal, to show in a blind review. It must never be saved."""
    kept = ("id", "agent", "team", "assignee", "status", "subject", "currency", "priority", "created_at", "due_at")
    shown = Review(**{name: getattr(review, name) for name in kept}, title=TITLE, risk=Risk.UNRATED)
    shown.snapshot = veiled(review.snapshot)
    return shown
