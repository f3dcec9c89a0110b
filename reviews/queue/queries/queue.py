"""The queue: its rows, its figures, and what "Claim next" would take."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from ...core.access import claim_next_only_teams, get_visible, live_claims, reviews_for
from ...core.days import midnight_of
from ...core.paging import capped_count
from ...domain.references import ids_with
from ...domain.roles import Role
from ...domain.urgency import Band, Risk
from ...evidence.related import party_keys
from ...models import QUEUE_ORDER, Claim, ClaimEnd, OnHold, Person, Review, ReviewKey, ReviewStatus
from ...oversight import hooks
from ...routing.eligibility import Limits, decidable_by, limits_of
from ...routing.search import search_query

SKIP_LASTS = timedelta(hours=1)
_OWED_FOR = timedelta(hours=24)
_AS_URGENT = timedelta(minutes=30)
_LOOK_AHEAD = 50


@dataclass(frozen=True, kw_only=True)
class QueueFilter:
    """What a list of reviews is narrowed to.

    To add a filter, add a field here and its condition in `_matching` below. Then add a field of the same name to
    `QueueFilterForm` (forms/filters.py) for the pages, and to `ReviewQuery` (api/reviews.py) for the API.
    """

    status: ReviewStatus | None = ReviewStatus.OPEN
    search: str = ""
    agent: str = ""
    team: UUID | None = None
    risk: Risk | None = None
    thread: UUID | None = None
    escalated: bool = False
    on_hold: bool = False
    for_you: bool = False
    """Held by the viewer, assigned to them, or with a question or a mention that they have not answered."""
    like: UUID | None = None
    """A review whose counterparty or subject they share."""


EVERYTHING = QueueFilter()


@dataclass(frozen=True)
class QueueFigures:
    waiting: int
    overdue: int
    nearly_due: int
    decided_today: int


def queue(viewer: Person, wanted: QueueFilter) -> QuerySet[Review]:
    """The reviews that the viewer may list and that match the filter, in no order."""
    rows = reviews_for(viewer).filter(_matching(wanted, viewer))
    if viewer.role == Role.REVIEWER:  # Even a search that found it would say something of the proposal.
        rows = rows.exclude(pk__in=hooks.hidden_from_lists(viewer))
    return rows


def _matching(wanted: QueueFilter, viewer: Person) -> Q:
    exact = {
        "status": wanted.status,
        "agent__name": wanted.agent or None,
        "team": wanted.team,
        "risk": wanted.risk,
        "pause__thread": wanted.thread,
        "escalated_at__isnull": False if wanted.escalated else None,
        "pk__in": OnHold.objects.values("review") if wanted.on_hold else None,
    }
    condition = Q(**{name: value for name, value in exact.items() if value is not None})
    if wanted.search.strip():
        condition &= found_by(wanted.search)
    if wanted.for_you:
        condition &= _for(viewer)
    if wanted.like:
        condition &= _like(wanted.like, viewer)
    return condition


def found_by(text: str) -> Q:
    """The reviews that have all of these words, or this reference."""
    query = search_query(text)
    condition = Q(search=query) if query else Q(pk__in=[])
    ids = ids_with(text)
    return condition | Q(pk__range=ids) if ids else condition


def _for(viewer: Person) -> Q:
    held = viewer.claims.filter(ended_at=None).values_list("review", flat=True)
    asked = viewer.enquiries.filter(answered_at=None, review__status=ReviewStatus.OPEN).values_list("review", flat=True)
    return Q(assignee=viewer) | Q(pk__in=[*held, *asked])


def _like(review_id: UUID, viewer: Person) -> Q:
    review = get_visible(reviews_for(viewer), review_id)
    shown = hooks.blind_copy(review, viewer) or review
    keys = ReviewKey.objects.filter(key__in=party_keys(shown.current, shown.subject).values())
    return Q(pk__in=hooks.cases_to_show_beside(review, Review.objects.filter(pk__in=keys.values("review")), viewer))


def to_claim(wanted: QueueFilter, person: Person) -> Q:
    """What "Claim next" keeps to. In a "Claim next" only team nobody picks their cases, so only the team counts."""
    if wanted == EVERYTHING:
        return Q()
    strict = [team for team in claim_next_only_teams(person) if wanted.team in (None, team)]
    return _matching(replace(wanted, status=ReviewStatus.OPEN), person) | Q(team__in=strict)


def claimable(person: Person, now: datetime) -> QuerySet[Review]:
    """Open reviews that this person may decide and nobody holds, top first. Those they skipped must be assigned."""
    skipped = person.claims.filter(ended_at__gt=now - SKIP_LASTS, ended_by=ClaimEnd.SKIPPED)
    rows = Review.objects.filter(decidable_by(person, limits_of(person)), status=ReviewStatus.OPEN)
    # NOT IN is hashed. With NOT EXISTS, PostgreSQL expects no live claims and reads them all again for each review.
    rows = rows.exclude(pk__in=live_claims(now).values("review")).exclude(pk__in=OnHold.objects.values("review"))
    return rows.filter(~Q(pk__in=skipped.values("review")) | Q(assignee=person)).order_by(*QUEUE_ORDER)


def expired_claims(person: Person, now: datetime) -> QuerySet[Claim]:
    swept = Q(ended_at__gt=now - _OWED_FOR, ended_by=ClaimEnd.EXPIRED)
    return person.claims.filter(swept | Q(ended_at=None, expires_at__lte=now))


def as_urgent_from_another_agent(rows: QuerySet[Review], top: Review) -> QuerySet[Review]:
    """Those of the next few rows that are as urgent as `top`, from other agents. A run of like cases dulls people."""
    alike = rows.filter(band=top.band, priority=top.priority, risk=top.risk, due_at__lte=top.due_at + _AS_URGENT)
    # Read first. Given as a subquery, PostgreSQL may look for them among all of the open reviews.
    next_few = alike.values_list("pk", "agent")[:_LOOK_AHEAD]
    return rows.filter(pk__in=[review_id for review_id, agent_id in next_few if agent_id != top.agent_id])


def figures(viewer: Person, limits: Limits, now: datetime) -> QueueFigures:
    rows = hooks.reviews_to_count(viewer)
    today = midnight_of(timezone.localdate(now))
    return QueueFigures(
        waiting=capped_count(_waiting_for(viewer, rows, limits, now) if viewer.can_decide else rows),
        overdue=capped_count(rows.filter(band=Band.OVERDUE)),
        nearly_due=capped_count(rows.filter(band=Band.NEARLY_DUE)),
        decided_today=capped_count(viewer.decisions.filter(decided_at__gte=today)),
    )


def _waiting_for(viewer: Person, rows: QuerySet[Review], limits: Limits, now: datetime) -> QuerySet[Review]:
    """Those of the rows that the viewer could decide now: not what others hold, or what is on hold."""
    rows = rows.filter(decidable_by(viewer, limits)).exclude(pk__in=OnHold.objects.values("review"))
    return rows.exclude(pk__in=live_claims(now).exclude(person=viewer).values("review"))
