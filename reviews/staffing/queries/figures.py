"""The staffing figures of a manager's own teams. They read only what has been counted ahead."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import StrEnum
from typing import TypeVar

from django.db.models import Min, QuerySet

from ...core.access import require
from ...core.rates import Rate
from ...domain.errors import NotVisible
from ...domain.roles import MANAGERS
from ...models import Person, StaffingDay, StaffingTotal, Team
from ..people_needed import Need, needs_of_week
from ..team_days import DAY, hour_lengths, today_in
from ..waits import merged, percentile
from .counting import RowKey

N = TypeVar("N", int, float)

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_HOURS_A_WEEK = 7 * 24
_TIGHT_DEADLINE_PERCENT = 10


class Grouping(StrEnum):
    TEAM = "team"
    AGENT = "agent"
    PERSON = "person"


def totals_for(manager: Person, *, days: int, by: Grouping) -> QuerySet[StaffingTotal]:
    """A row for each of the manager's teams, or for each agent or person in each of them."""
    require(manager, MANAGERS)
    rows = StaffingTotal.objects.filter(team__in=manager.team_ids, days=days)
    rows = rows.filter(agent__isnull=by is not Grouping.AGENT, person__isnull=by is not Grouping.PERSON)
    return rows.select_related("team", "agent", "person").order_by("team__name", "agent__title", "person__username")


def within_deadline(total: StaffingTotal) -> Rate:
    """What is overdue and still open counts as a miss, or ignoring the queue would score perfectly."""
    return Rate(total.on_time, total.closed + total.missing)


def counted_at(manager: Person) -> datetime | None:
    """When the manager's figures were last counted. None if they have not been yet."""
    rows = StaffingTotal.objects.filter(team__in=manager.team_ids)
    return rows.values_list("counted_at", flat=True).first()


def days_of(team: Team, manager: Person, key: RowKey) -> QuerySet[StaffingDay]:
    require(manager, MANAGERS)
    if team.pk not in manager.team_ids:
        raise NotVisible("There is no such team, or it is not yours to see.")
    return StaffingDay.objects.filter(team=team, agent=key.agent_id, person=key.person_id)


@dataclass(frozen=True)
class Hours:
    """Totals for each of the week's 168 hours on the team's clock, from Monday 00:00."""

    arrivals: list[int]
    decisions: list[int]


def hours_for(manager: Person, team: Team, key: RowKey, *, days: int, now: datetime) -> Hours:
    """Arrivals and decisions in the last days. Nothing arrives for one person, so theirs are beside the team's."""
    since = today_in(team, now) - timedelta(days=days)
    arrived = days_of(team, manager, RowKey(agent_id=key.agent_id)).filter(day__gt=since)
    decided = days_of(team, manager, key).filter(day__gt=since)
    return Hours(
        arrivals=_by_hour_of_week(list(arrived.values_list("day", "arrivals"))),
        decisions=_by_hour_of_week(list(decided.values_list("day", "decisions"))),
    )


def _by_hour_of_week(days: Sequence[tuple[date, Sequence[N]]]) -> list[N]:
    week: list[N] = [0] * _HOURS_A_WEEK
    for day, by_hour in days:
        for hour, count in enumerate(by_hour):
            week[24 * day.weekday() + hour] += count
    return week


@dataclass(frozen=True)
class Plan:
    """The people that an ordinary week needs, and what that was worked out from."""

    days: list[date]
    decided: int
    handling_seconds: float
    deadline_minutes: int
    arrivals: list[float]
    """The mean in each of the week's 168 hours."""
    needs: list[Need | None]
    """None where the team is closed, and on a weekday that is not among the days."""
    unseen_weekdays: list[str]

    @property
    def most_people(self) -> int:
        return max((need.people for need in self.needs if need), default=0)

    @property
    def person_hours(self) -> float:
        return sum(need.people * need.open_minutes for need in self.needs if need) / 60

    @property
    def is_deadline_too_short(self) -> bool:
        return self.handling_seconds > 60 * self.deadline_minutes


def plan_for(manager: Person, team: Team, *, days: int, now: datetime) -> Plan | None:
    """Work out the team's need from its last whole days. None if people decided nothing in them."""
    series = days_of(team, manager, RowKey())
    ordinary = _ordinary_days(team, series, days, now)
    rows = list(series.filter(day__in=ordinary).defer("claim_waits", "decision_waits"))
    decided = sum(row.decided for row in rows)
    deadline_minutes = percentile(merged(row.deadlines for row in rows), _TIGHT_DEADLINE_PERCENT)
    if not decided or deadline_minutes is None:
        return None
    handling_seconds = max(sum(row.seconds_held for row in rows) / decided, 1)
    arrived = _by_hour_of_week([(row.day, row.arrivals) for row in rows])
    lasted = _by_hour_of_week([(day, hour_lengths(day, team.calendar.zone)) for day in ordinary])
    means = [count / hours if hours else 0 for count, hours in zip(arrived, lasted, strict=True)]
    needs = needs_of_week(means, team.calendar, handling_seconds=handling_seconds, deadline_minutes=deadline_minutes)
    unseen = sorted(set(range(7)) - {day.weekday() for day in ordinary})
    known = [None if hour // 24 in unseen else need for hour, need in enumerate(needs)]
    return Plan(ordinary, decided, handling_seconds, deadline_minutes, means, known, [WEEKDAYS[day] for day in unseen])


def _ordinary_days(team: Team, series: QuerySet[StaffingDay], days: int, now: datetime) -> list[date]:
    """The days before today to take a mean over: none from before the team's first work, and no holiday."""
    today = today_in(team, now)
    first = series.aggregate(first=Min("day"))["first"] or today
    calendar = team.calendar
    whole_days = [today - back * DAY for back in range(days, 0, -1)]
    return [
        day for day in whole_days if day >= first and (calendar.works_on(day) or day.weekday() not in calendar.days)
    ]
