"""What a manager needs to know about their teams' work."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from uuid import UUID

from django.db.models import Case, Count, F, Prefetch, Q, QuerySet, Value, When, Window
from django.db.models.expressions import Combinable

from ...core.access import colleagues_of, live_claims, require, reviews_for
from ...core.days import last_days
from ...core.paging import capped_count
from ...core.rates import Rate
from ...domain.roles import MANAGERS
from ...models import QUEUE_ORDER, Limit, OnHold, Person, ReceiptKind, Review, ReviewStatus, Team
from ...quality.queries.figures import Scope, figures_in, sums
from ...routing.daily_caps import at_their_cap
from ...routing.eligibility import Limits, for_people, limits_of_each, of_removed_agents, within_authority
from .cases import holds
from .progress import story

DAYS_CHARTED = 14
MOST_EXAMINED = 1_000
MOST_OF_AN_AGE = 10_000
MOST_OVERDUE = 1_000
_STRANDED_SHOWN = 8
_HOLDS_SHOWN = 20
AGES = {
    "Under 1 hour": timedelta(0),
    "1 to 4 hours": timedelta(hours=1),
    "4 to 24 hours": timedelta(hours=4),
    "1 to 3 days": timedelta(days=1),
    "Over 3 days": timedelta(days=3),
}


def backlog(manager: Person) -> QuerySet[Review]:
    require(manager, MANAGERS)
    return reviews_for(manager).filter(for_people(), status=ReviewStatus.OPEN).defer("frozen", "amended")


def escalations(manager: Person) -> QuerySet[Review]:
    history = story().filter(kind__in=[ReceiptKind.ASSIGNMENT, ReceiptKind.COMMENT, ReceiptKind.DECISION])
    rows = backlog(manager).exclude(escalated_at=None).select_related("agent", "team")
    return rows.prefetch_related(Prefetch("receipts", history, to_attr="history"))


def on_hold(manager: Person) -> list[OnHold]:
    """The first few of the teams' reviews that are on hold, oldest hold first."""
    rows = holds().filter(review__in=backlog(manager).values("pk")).select_related("review")
    rows = rows.defer("review__frozen", "review__amended", "review__search")
    return list(rows.order_by("receipt__sequence")[:_HOLDS_SHOWN])


def stranded(manager: Person, now: datetime) -> list[Review]:
    """The first few reviews near the top of the queue that too few available people may decide, with their `total`."""
    people = list(colleagues_of(manager).prefetch_related("teams"))
    capped_in = {team.pk: at_their_cap(team, now) for team in manager.own_teams}
    limits = limits_of_each(people)
    able: Combinable = Value(0)
    for person in people:
        full_teams = [team_id for team_id, at_cap in capped_in.items() if person.pk in at_cap]
        able += Case(When(_may_decide(person, limits[person.pk], full_teams), then=1), default=0)
    # Read first. Given as a subquery, PostgreSQL may try every colleague on every review.
    top = list(backlog(manager).order_by(*QUEUE_ORDER).values_list("pk", flat=True)[:MOST_EXAMINED])
    rows = Review.objects.filter(pk__in=top, status=ReviewStatus.OPEN).defer("frozen", "amended", "search")
    rows = rows.annotate(able=Case(When(of_removed_agents(), then=0), default=able), given=F("approvers__len"))
    rows = rows.filter(able__lt=F("approvals_needed") - F("given")).annotate(total=Window(Count("*")))
    return list(rows.select_related("team", "agent").order_by(*QUEUE_ORDER)[:_STRANDED_SHOWN])


def _may_decide(person: Person, limits: Limits, full_teams: Sequence[UUID]) -> Q:
    """The reviews that this person could decide. At a team's daily cap, that is only what they hold there."""
    condition = within_authority(person, limits)
    if full_teams:
        condition &= ~Q(team__in=full_teams) | Q(pk__in=person.claims.filter(ended_at=None).values("review"))
    return condition


def backlog_by_age(manager: Person, now: datetime) -> dict[str, int]:
    """How many waiting reviews there are of each age. Each count stops at one more than MOST_OF_AN_AGE."""
    moments = [now - age for age in AGES.values()]
    waiting = backlog(manager)
    counts = {}
    for name, until, after in zip(AGES, moments, [*moments[1:], None], strict=True):
        rows = waiting.filter(created_at__lte=until)
        counts[name] = capped_count(rows.filter(created_at__gt=after) if after else rows, MOST_OF_AN_AGE)
    return counts


def deadlines_met(manager: Person, now: datetime) -> dict[date, Rate]:
    """For each recent day, how many of the reviews that people were given closed on time.

    What is overdue and still open counts against today, or ignoring the queue would score perfectly. No more than
    MOST_OVERDUE of that is counted.
    """
    rows = figures_in(Scope(days=DAYS_CHARTED), manager, now).values_list("day").annotate(**sums("on_time", "closed"))
    found = {day: Rate(met, total) for day, met, total in rows}
    rates = {day: found.get(day, Rate(0, 0)) for day in last_days(DAYS_CHARTED, now)}
    today = rates[max(rates)]
    overdue = min(count_overdue(manager, now), MOST_OVERDUE)
    return rates | {max(rates): Rate(today.count, today.total + overdue)}


def count_overdue(manager: Person, now: datetime) -> int:
    """How many waiting reviews are past their deadline. The count stops at one more than MOST_OVERDUE."""
    return capped_count(backlog(manager).filter(due_at__lt=now), MOST_OVERDUE)


@dataclass(frozen=True)
class TeamLimits:
    team: Team
    limits: list[Limit] | None
    """One person's. None if the team sets no limits, and empty if they may approve no amount there."""


@dataclass(frozen=True)
class Load:
    person: Person
    in_hand: int
    """Held by them, or assigned to them."""
    decided: int
    """In the last seven days."""
    authority: list[TeamLimits]
    """In each team that they share with the manager."""


def loads(manager: Person, now: datetime) -> list[Load]:
    people = colleagues_of(manager).prefetch_related("teams", "limits")
    in_hand = Counter(dict(backlog(manager).exclude(assignee=None).values_list("assignee").annotate(Count("pk"))))
    held = live_claims(now).filter(review__team__in=manager.team_ids, review__assignee=None, review__probe_for=None)
    in_hand.update(dict(held.values_list("person").annotate(Count("pk"))))
    recent = figures_in(Scope(days=7), manager, now, by_person=True)
    decided = dict(recent.values_list("person").annotate(**sums("judged")))
    limited = set(Limit.objects.filter(team__in=manager.team_ids).values_list("team", flat=True))
    return [
        Load(each, in_hand[each.pk], decided.get(each.pk, 0), _authority(each, manager, limited)) for each in people
    ]


def _authority(person: Person, manager: Person, limited: set[UUID]) -> list[TeamLimits]:
    found = []
    for team in person.own_teams:
        if team.pk in manager.team_ids:
            own = [limit for limit in person.limits.all() if limit.team_id == team.pk]
            found.append(TeamLimits(team, own if team.pk in limited else None))
    return found
