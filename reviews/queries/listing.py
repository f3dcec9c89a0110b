"""A page of the queue as plain rows. Every open queue asks for one every few seconds."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Case, FilteredRelation, Q, QuerySet, Value, When

from ..domain.references import reference_of
from ..domain.roles import Role
from ..models import QUEUE_ORDER, Claim, Person, Review, ReviewStatus
from ..models.compiled import compiled
from .eligibility import Limits, decidable_by, limits_of, of_removed_agents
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
    result: str
    decided_by: str
    closed_at: datetime | None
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
    is_for_viewer: bool
    waits_for: str
    """What must happen before anyone can approve it, or ""."""

    @property
    def reference(self) -> str:
        return reference_of(self.id)


def listed(viewer: Person, wanted: QueueFilter, *, cursor: str, now: datetime) -> Page[Listed]:
    limits = limits_of(viewer)
    is_usual = not (cursor or wanted.search)
    found = _first_rows(viewer, limits, wanted, now) if is_usual else _rows(viewer, limits, wanted, now, cursor)
    return as_page([Listed(*row) for row in found], _order(wanted))


def _order(wanted: QueueFilter) -> Sequence[str]:
    """What is over is listed latest first."""
    return QUEUE_ORDER if wanted.status == ReviewStatus.OPEN else ("closed_at", "id")


def _rows(
    viewer: Person, limits: Limits, wanted: QueueFilter, now: datetime, cursor: str = ""
) -> QuerySet[Review, Any]:
    live = FilteredRelation("claims", condition=Q(claims__ended_at=None, claims__expires_at__gt=now))
    rows = from_cursor(
        queue(viewer, wanted), _order(wanted), cursor=cursor, descending=wanted.status != ReviewStatus.OPEN
    ).annotate(held=live)
    rows = rows.annotate(is_for_viewer=Case(When(decidable_by(viewer, limits), then=True), default=False))
    return rows.annotate(waits_for=_waits_for(limits)).values_list(*Listed._fields)[: PAGE_SIZE + 1]


def _waits_for(limits: Limits) -> Case:
    is_undeclared = Q(team__in=[team for team, _, _ in limits]) & ~Q(undeclared="")
    return Case(
        When(of_removed_agents(), then=Value("Agent removed")),
        When(is_undeclared, then=Value("Waits for an admin")),
        default=Value(""),
    )


_first_rows = compiled(_rows)


@compiled
def blind_claims(viewer: Person, now: datetime) -> QuerySet[Claim]:
    """The viewer's claims on what is veiled from them, and so is in no list."""
    rows = live_claims(now).filter(person=viewer, review__in=awaited_from(viewer).values("review"))
    return rows if viewer.role == Role.REVIEWER else rows.none()
