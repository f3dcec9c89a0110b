"""The queue: its rows, its figures, and what "Claim next" would take."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.contrib.postgres.search import SearchQuery
from django.db.models import Q, QuerySet
from django.utils import timezone

from ...core.access import live_claims, reviews_for
from ...core.days import midnight_of
from ...core.paging import capped_count
from ...domain.references import ids_with
from ...domain.roles import Role
from ...domain.urgency import Band, Risk
from ...models import QUEUE_ORDER, Claim, ClaimEnd, Person, Review, ReviewStatus
from ...oversight import hooks
from ...routing.eligibility import Limits, decidable_by, limits_of
from ...routing.search import search_words

SKIP_LASTS = timedelta(hours=1)
_OWED_FOR = timedelta(hours=24)
_AS_URGENT = timedelta(minutes=30)
_LOOK_AHEAD = 50


@dataclass(frozen=True, kw_only=True)
class QueueFilter:
    """What a list of reviews is narrowed to.

    To add a filter, add a field here and its condition in `queue` below. Then add a field of the same name to
    `QueueFilterForm` (forms/filters.py) for the pages, and to `ReviewQuery` (api/reviews.py) for the API.
    """

    status: ReviewStatus | None = ReviewStatus.OPEN
    search: str = ""
    agent: str = ""
    team: UUID | None = None
    risk: Risk | None = None
    thread: UUID | None = None
    escalated: bool = False


@dataclass(frozen=True)
class QueueFigures:
    waiting: int
    overdue: int
    nearly_due: int
    decided_today: int


def queue(viewer: Person, wanted: QueueFilter) -> QuerySet[Review]:
    """The reviews that the viewer may list and that match the filter, in no order."""
    exact = {
        "status": wanted.status,
        "agent__name": wanted.agent or None,
        "team": wanted.team,
        "risk": wanted.risk,
        "pause__thread": wanted.thread,
        "escalated_at__isnull": False if wanted.escalated else None,
    }
    rows = reviews_for(viewer).filter(**{name: value for name, value in exact.items() if value is not None})
    if viewer.role == Role.REVIEWER:  # Even a search that found it would say something of the proposal.
        rows = rows.exclude(pk__in=hooks.hidden_from_lists(viewer))
    return rows.filter(_matching(wanted.search)) if wanted.search.strip() else rows


def _matching(text: str) -> Q:
    # In CUS-0042 the first word is whole. As a prefix, it would have the index list every review.
    runs = [search_words(run) for run in text.split()]
    terms = [f"'{word}':*" if word == words[-1] else f"'{word}'" for words in runs for word in words][:12]
    condition = Q(search=SearchQuery(" & ".join(terms), config="simple", search_type="raw")) if terms else Q(pk__in=[])
    ids = ids_with(text)
    return condition | Q(pk__range=ids) if ids else condition


def claimable(person: Person, now: datetime) -> QuerySet[Review]:
    """Open reviews that this person may decide and nobody holds, top first. Those they skipped must be assigned."""
    skipped = person.claims.filter(ended_at__gt=now - SKIP_LASTS, ended_by=ClaimEnd.SKIPPED)
    rows = Review.objects.filter(decidable_by(person, limits_of(person)), status=ReviewStatus.OPEN)
    # NOT IN is hashed. With NOT EXISTS, PostgreSQL expects no live claims and reads them all again for each review.
    rows = rows.exclude(pk__in=live_claims(now).values("review"))
    return rows.filter(~Q(pk__in=skipped.values("review")) | Q(assignee=person)).order_by(*QUEUE_ORDER)


def expired_claims(person: Person, now: datetime) -> QuerySet[Claim]:
    swept = Q(ended_at__gt=now - _OWED_FOR, ended_by=ClaimEnd.EXPIRED)
    return person.claims.filter(swept | Q(ended_at=None, expires_at__lte=now))


def as_urgent_from_another_agent(rows: QuerySet[Review], top: Review) -> QuerySet[Review]:
    """Those of the next few rows that are as urgent as `top`, from other agents. A run of like cases dulls people."""
    alike = rows.filter(band=top.band, priority=top.priority, risk=top.risk, due_at__lte=top.due_at + _AS_URGENT)
    return rows.filter(pk__in=alike.values("pk")[:_LOOK_AHEAD]).exclude(agent=top.agent_id)


def figures(viewer: Person, limits: Limits, now: datetime) -> QueueFigures:
    rows = hooks.reviews_to_count(viewer)
    today = midnight_of(timezone.localdate(now))
    return QueueFigures(
        waiting=capped_count(rows.filter(decidable_by(viewer, limits)) if viewer.can_decide else rows),
        overdue=capped_count(rows.filter(band=Band.OVERDUE)),
        nearly_due=capped_count(rows.filter(band=Band.NEARLY_DUE)),
        decided_today=capped_count(viewer.decisions.filter(decided_at__gte=today)),
    )
