"""A page of the queue as plain rows. Every open queue asks for one every few seconds."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import FilteredRelation, Q, QuerySet

from ..domain.references import reference_of
from ..domain.roles import Role
from ..models import QUEUE_ORDER, Claim, Person, Review, ReviewStatus
from ..models.compiled import compiled
from .paging import PAGE_SIZE, Page, as_page, from_cursor
from .queue import QueueFilter, live_claims, queue
from .veils import awaited_from


class Listed(NamedTuple):
    """The names are Django's lookups."""

    id: UUID
    number: int
    band: int
    priority: int
    risk: int
    due_at: datetime
    title: str
    subject: str
    why: str
    amount: Decimal | None
    currency: str
    status: str
    decided_by: str
    rule: int | None
    left_to_policy: bool
    approvers__len: int
    approvals_needed: int
    escalated_at: datetime | None
    replaces: UUID | None
    probe_for: UUID | None
    agent__title: str
    agent__stage: str
    assignee__username: str | None
    held__person__username: str | None
    held__expires_at: datetime | None

    @property
    def reference(self) -> str:
        return reference_of(self.id)


def listed(viewer: Person, wanted: QueueFilter, *, cursor: str, now: datetime) -> Page[Listed]:
    is_usual = not (cursor or wanted.search)
    found = _first_rows(viewer, wanted, now) if is_usual else _rows(viewer, wanted, now, cursor)
    return as_page([Listed(*row) for row in found], _order(wanted))


def _order(wanted: QueueFilter) -> Sequence[str]:
    """What is over is listed newest first."""
    return QUEUE_ORDER if wanted.status == ReviewStatus.OPEN else ("number", "id")


def _rows(viewer: Person, wanted: QueueFilter, now: datetime, cursor: str = "") -> QuerySet[Review, Any]:
    live = FilteredRelation("claims", condition=Q(claims__ended_at=None, claims__expires_at__gt=now))
    rows = from_cursor(
        queue(viewer, wanted), _order(wanted), cursor=cursor, descending=wanted.status != ReviewStatus.OPEN
    ).annotate(held=live)
    return rows.values_list(*Listed._fields)[: PAGE_SIZE + 1]


_first_rows = compiled(_rows)


@compiled
def blind_claims(viewer: Person, now: datetime) -> QuerySet[Claim]:
    """The viewer's claims on what is veiled from them, and so is in no list."""
    rows = live_claims(now).filter(person=viewer, review__in=awaited_from(viewer).values("review"))
    return rows if viewer.role == Role.REVIEWER else rows.none()
