"""The staffing tables as CSV that a spreadsheet opens as text, whatever a team, an agent or a person is called."""

import codecs
import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from itertools import product

from django.http import HttpResponse
from django.utils import timezone

from ...audit.log.sheet import as_text
from ...domain.errors import Invalid
from ...domain.words import listed
from ...models import Absence, StaffingTotal, Team
from ...queue.queries.console import AGES
from ...web.pages import Request
from ..queries.figures import WEEKDAYS, Grouping, Hours, Plan, within_deadline
from .week_grid import CLOCK_HOURS

Sheet = Iterator[list[object]]
"""The headings, and then each row. It is worked out only if it is downloaded."""

_HOURS_OF_THE_WEEK = list(product(WEEKDAYS, CLOCK_HOURS))


def download(request: Request, tables: Mapping[str, Sheet]) -> HttpResponse:
    """The one of a page's tables that the address names."""
    name = request.GET["csv"]
    if name not in tables:
        raise Invalid(f"This page has no such table. Ask for {listed(f'csv={each}' for each in tables)}.")
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    for row in tables[name]:
        writer.writerow(as_text(cell) if isinstance(cell, str) else cell for cell in row)
    headers = {"Content-Disposition": f'attachment; filename="staffing-{name}-{timezone.localdate()}.csv"'}
    content = codecs.BOM_UTF8 + text.getvalue().encode(errors="replace")
    return HttpResponse(content, content_type="text/csv; charset=utf-8", headers=headers)


def waits(totals: Iterable[StaffingTotal], by: Grouping) -> Sheet:
    yield [
        *_name_headings(by),
        "days",
        "arrivals",
        "decisions",
        "withdrawn",
        "within_deadline",
        "closed_or_overdue",
        "first_claim_median_seconds",
        "first_claim_p90_seconds",
        "decision_median_seconds",
        "decision_p90_seconds",
    ]
    for total in totals:
        met = within_deadline(total)
        yield [
            *_names(total),
            total.days,
            None if total.person_id else total.arrivals,
            total.decisions,
            None if total.person_id else total.withdrawn,
            met.count,
            met.total,
            total.claim_median,
            total.claim_p90,
            total.decision_median,
            total.decision_p90,
        ]


def backlog(totals: Iterable[StaffingTotal], by: Grouping) -> Sheet:
    ages = [name.lower().replace(" ", "_") for name in AGES]
    yield [*_name_headings(by), *ages, "overdue", "on_hold", "oldest_arrived_at", "counted_at"]
    for total in totals:
        yield [*_names(total), *total.ages, total.overdue, total.on_hold, _utc(total.oldest_at), _utc(total.counted_at)]


def hours(week: Hours, team: Team) -> Sheet:
    yield ["team", "time_zone", "weekday", "hour", "arrivals", "decisions"]
    zone = team.calendar.zone.key
    for hour, arrivals, decisions in zip(_HOURS_OF_THE_WEEK, week.arrivals, week.decisions, strict=True):
        yield [team.name, zone, *hour, arrivals, decisions]


def need(plan: Plan | None, team: Team) -> Sheet:
    """Every hour with all that its need was worked out from. An hour in which the team is closed has only arrivals."""
    yield [
        "team",
        "time_zone",
        "handling_seconds",
        "deadline_minutes",
        "weekday",
        "hour",
        "mean_arrivals",
        "open_minutes",
        "reviews_an_hour",
        "people_needed",
    ]
    if plan is None:
        return
    inputs = [team.name, team.calendar.zone.key, round(plan.handling_seconds, 1), plan.deadline_minutes]
    for hour, arrivals, found in zip(_HOURS_OF_THE_WEEK, plan.arrivals, plan.needs, strict=True):
        working = [found.open_minutes, round(found.reviews_an_hour, 3), found.people] if found else [None] * 3
        yield [*inputs, *hour, round(arrivals, 3), *working]


def absences(rows: Iterable[Absence]) -> Sheet:
    yield ["person", "first_day", "last_day", "time_zone", "stand_in", "status"]
    for absence in rows:
        stand_in = absence.stand_in.username if absence.stand_in else ""
        yield [
            absence.person.username,
            absence.first_day,
            absence.last_day,
            absence.time_zone,
            stand_in,
            absence.status,
        ]


def _name_headings(by: Grouping) -> list[str]:
    return ["team"] if by is Grouping.TEAM else ["team", by.value]


def _names(total: StaffingTotal) -> list[str]:
    within_team = total.agent or total.person
    return [total.team.name, str(within_team)] if within_team else [total.team.name]


def _utc(moment: datetime | None) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}" if moment else ""
