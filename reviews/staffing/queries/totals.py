"""Adding a team's days up into the rows of the staffing tables, each with its part of the backlog."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, FilteredRelation, Min, Q
from django.db.models.functions import Coalesce

from ...models import Review, ReviewStatus, StaffingDay, StaffingTotal, Team
from ...queue.queries.console import AGES
from ...routing.eligibility import for_people
from ..team_days import today_in
from ..waits import median, merged, percentile
from .counting import RowKey, due_from, keys_for

PERIODS = (7, 28, 84)
"""In days. They are whole weeks, so that each weekday counts equally."""
USUAL_PERIOD = 28


@dataclass
class _Backlog:
    ages: list[int] = field(default_factory=lambda: [0] * len(AGES))
    overdue: int = 0
    missing: int = 0
    on_hold: int = 0
    oldest_at: datetime | None = None


def count_totals(team: Team, now: datetime) -> Iterator[StaffingTotal]:
    """The team's rows for every period. The whole team has one even if nothing has happened."""
    today = today_in(team, now)
    backlogs = _backlogs(team, now)
    days_of: dict[RowKey, list[StaffingDay]] = defaultdict(list)
    for row in StaffingDay.objects.filter(team=team).defer("deadlines"):
        days_of[RowKey(row.agent_id, row.person_id)].append(row)
    for key in {RowKey(), *days_of, *backlogs}:
        backlog = backlogs.get(key, _Backlog())
        for period in PERIODS:
            days = [row for row in days_of[key] if row.day > today - timedelta(days=period)]
            if days or key in backlogs or key == RowKey():
                yield StaffingTotal(
                    days=period, team=team, counted_at=now, **key._asdict(), **asdict(add_up(days)), **asdict(backlog)
                )


@dataclass(frozen=True)
class Sums:
    """What several days come to. `StaffingTotal` has each of these fields, and describes it."""

    arrivals: int
    decisions: int
    closed: int
    on_time: int
    withdrawn: int
    claim_median: int | None
    claim_p90: int | None
    decision_median: int | None
    decision_p90: int | None


def add_up(days: Sequence[StaffingDay]) -> Sums:
    claim_waits = merged(row.claim_waits for row in days)
    decision_waits = merged(row.decision_waits for row in days)
    return Sums(
        arrivals=sum(sum(row.arrivals) for row in days),
        decisions=sum(sum(row.decisions) for row in days),
        closed=sum(row.decided + row.timed_out for row in days),
        on_time=sum(row.on_time for row in days),
        withdrawn=sum(row.withdrawn for row in days),
        claim_median=median(claim_waits),
        claim_p90=percentile(claim_waits, 90),
        decision_median=median(decision_waits),
        decision_p90=percentile(decision_waits, 90),
    )


def _backlogs(team: Team, now: datetime) -> dict[RowKey, _Backlog]:
    """What waits now. A person's part is what they hold or are assigned."""
    is_live = Q(claims__ended_at=None, claims__expires_at__gt=now)
    all_waiting = Review.objects.filter(for_people(), status=ReviewStatus.OPEN, probe_for=None)
    waiting = all_waiting.filter(team=team).annotate(live=FilteredRelation("claims", condition=is_live))
    by_age = {f"age_{band}": Count("pk", filter=condition) for band, condition in enumerate(_age_bands(now))}
    groups: Iterable[Any] = waiting.values("agent", holder=Coalesce("assignee", "live__person")).annotate(
        overdue=Count("pk", filter=Q(due_at__lt=now)),
        missing=Count("pk", filter=Q(due_at__lt=now) & due_from(team)),
        held=Count("on_hold"),
        oldest_at=Min("created_at"),
        **by_age,
    )
    backlogs: dict[RowKey, _Backlog] = defaultdict(_Backlog)
    for group in groups:
        for key in keys_for(group["agent"], group["holder"]):
            backlog = backlogs[key]
            backlog.ages = [count + group[name] for count, name in zip(backlog.ages, by_age, strict=True)]
            backlog.overdue += group["overdue"]
            backlog.missing += group["missing"]
            backlog.on_hold += group["held"]
            backlog.oldest_at = min(backlog.oldest_at or group["oldest_at"], group["oldest_at"])
    gone = all_waiting.filter(missed_by=team, due_at__lt=now).exclude(team=team)
    for agent_id, count in gone.values_list("agent").annotate(Count("pk")):
        for key in keys_for(agent_id, None):
            backlogs[key].missing += count
    return dict(backlogs)


def _age_bands(now: datetime) -> list[Q]:
    """A condition for each band of age. The youngest also takes what has arrived since the count began."""
    borders = [now - age for age in AGES.values() if age]
    old_enough = [Q(), *(Q(created_at__lte=border) for border in borders)]
    young_enough = [*(Q(created_at__gt=border) for border in borders), Q()]
    return [lower & upper for lower, upper in zip(old_enough, young_enough, strict=True)]
