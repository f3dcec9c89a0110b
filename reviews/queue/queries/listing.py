"""A page of the queue, with what each row says to its viewer."""

from datetime import datetime

from django.db.models import Case, F, FilteredRelation, Q, Value, When
from django.db.models.functions import Coalesce, NullIf

from ...core.access import live_claims
from ...core.paging import Page, page_of
from ...domain.roles import Role
from ...models import QUEUE_ORDER, Claim, Person, Review, ReviewStatus
from ...oversight import hooks
from ...routing.eligibility import Limits, decidable_by, of_removed_agents
from .queue import QueueFilter, queue


def queue_page(viewer: Person, wanted: QueueFilter, limits: Limits, *, cursor: str, now: datetime) -> Page[Review]:
    """A page of reviews, annotated for `queue/review_cells.html`. Closed ones are listed latest first."""
    rows = queue(viewer, wanted).select_related("agent").defer("frozen", "amended")
    if wanted.status is None:
        return page_of(rows.annotate(is_for_viewer=Value(True)), ("created_at", "id"), cursor=cursor, descending=True)
    if wanted.status != ReviewStatus.OPEN:
        return page_of(rows, ("closed_at", "id"), cursor=cursor, descending=True)
    rows = rows.annotate(
        held=FilteredRelation("claims", condition=Q(claims__ended_at=None, claims__expires_at__gt=now)),
        holder_id=F("held__person"),
        holder_name=_name_of("held__person"),
        held_until=F("held__expires_at"),
        assignee_name=_name_of("assignee"),
        on_hold_until=F("on_hold__until"),
        is_for_viewer=Case(When(decidable_by(viewer, limits), then=True), default=False),
        # What must happen before anyone can approve it.
        waits_for=Case(
            When(of_removed_agents(), then=Value("Agent removed")),
            When(Q(team__in=list(limits)) & ~Q(undeclared=""), then=Value("Waits for an admin")),
            default=Value(""),
        ),
    )
    return page_of(rows, QUEUE_ORDER, cursor=cursor)


def _name_of(person: str) -> Coalesce:
    return Coalesce(NullIf(f"{person}__display_name", Value("")), f"{person}__username")


def blind_claims(viewer: Person, now: datetime) -> list[Claim]:
    """The viewer's claims on blind reviews, which are in no list."""
    if viewer.role != Role.REVIEWER:
        return []
    return list(live_claims(now).filter(person=viewer, review__in=hooks.hidden_from_lists(viewer)))
