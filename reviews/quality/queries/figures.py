"""The quality dashboard's figures, added up from each day's. No probe counts in any of them."""

import json
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from itertools import accumulate
from typing import Any
from uuid import UUID

from django.contrib.postgres.aggregates import StringAgg
from django.db.models import QuerySet, Sum, TextField

from ...core.access import require
from ...core.days import last_days
from ...core.rates import Rate
from ...domain.roles import STAFF, Role
from ...models import DayFigures, Person

_MOST_ROWS = 30
_MOST_BARS = 6
ALL_TIMES = StringAgg("times", ",", default="", output_field=TextField())
"""Many rows' `times` as one text, for `median_in`. That is quicker to parse than each by itself."""


@dataclass(frozen=True, kw_only=True)
class Scope:
    days: int = 28
    agent: str = ""
    route: str = ""
    rule: tuple[int, int] | None = None
    """A policy's version and a rule's number, which is 0 for what no rule matched."""
    person: UUID | None = None


def figures_in(scope: Scope, viewer: Person, now: datetime, *, by_person: bool = False) -> QuerySet[DayFigures]:
    """The daily figures in scope: a reviewer's own, or the viewer's teams'. No decision is in two of these rows.

    They can be grouped by agent, rule or route; or else, if that is asked for, by person.
    """
    require(viewer, STAFF)
    rows = DayFigures.objects.filter(day__gte=last_days(scope.days, now)[0])
    if viewer.role == Role.REVIEWER:
        rows = rows.filter(person=viewer)
    elif viewer.role != Role.AUDITOR:
        rows = rows.filter(team__in=viewer.team_ids)
    exact = {"agent__name": scope.agent, "route_version": scope.route, "person": scope.person}
    rows = rows.filter(**{name: value for name, value in exact.items() if value})
    if scope.rule:
        rows = rows.filter(policy__number=scope.rule[0], rule=scope.rule[1] or None)
    is_personal = bool(by_person or scope.person or viewer.role == Role.REVIEWER)
    return rows.filter(
        person__isnull=not is_personal, agent__isnull=by_person and not (scope.agent or scope.route or scope.rule)
    )


def sums(*names: str) -> dict[str, Sum]:
    """The sum of each column as `all_NAME`, since `aggregate` and `annotate` take no name that a column has."""
    return {f"all_{name}": Sum(name, default=0) for name in names}


def median_in(all_times: str) -> float | None:
    return median_of(json.loads(f"[{all_times}]"))


def median_of(times: Iterable[Mapping[str, int]]) -> float | None:
    """The median number of seconds in several rows' `times`, found without listing every decision."""
    counts: dict[str, int] = defaultdict(int)
    for each in times:
        for key, count in each.items():
            counts[key] += count
    if not counts:
        return None
    seconds = sorted(counts, key=int)
    so_far = list(accumulate(counts[key] for key in seconds))
    lower = seconds[bisect_left(so_far, (so_far[-1] + 1) // 2)]
    upper = seconds[bisect_left(so_far, so_far[-1] // 2 + 1)]
    return (int(lower) + int(upper)) / 2


@dataclass(frozen=True)
class Measures:
    volume: int = 0
    automatic: int = 0
    judged: int = 0
    overridden: int = 0
    unknown: int = 0
    """Reviews whose outcome was at some time unknown, or contradicted by readback."""
    median_seconds: float | None = None

    @property
    def automation(self) -> Rate:
        return Rate(self.automatic, self.volume)

    @property
    def overrides(self) -> Rate:
        return Rate(self.overridden, self.judged)


_MEASURES = ("volume", "automatic", "judged", "overridden", "unknown")


def measured(rows: QuerySet[DayFigures]) -> Measures:
    return _measures(rows.aggregate(**sums(*_MEASURES), all_times=ALL_TIMES))


def measured_by(rows: QuerySet[DayFigures], *keys: str, most: int = _MOST_ROWS) -> list[tuple[Any, Measures]]:
    """The measures of each group, busiest first, each with its values of `keys`."""
    groups = rows.values(*keys).annotate(**sums(*_MEASURES), all_times=ALL_TIMES)
    busiest = groups.order_by("-all_volume", *keys)[:most]
    return [(tuple(group[key] for key in keys), _measures(group)) for group in busiest]


def _measures(totals: Mapping[str, Any]) -> Measures:
    counts = {name: totals[f"all_{name}"] for name in _MEASURES}
    return Measures(**counts, median_seconds=median_in(totals["all_times"]))


def daily(rows: QuerySet[DayFigures], scope: Scope, now: datetime) -> dict[date, Measures]:
    found = dict(measured_by(rows, "day", most=scope.days + 1))
    return {day: found.get((day,), Measures()) for day in last_days(scope.days, now)}


def objections(rows: QuerySet[DayFigures]) -> dict[str, dict[str, int]]:
    """The commonest reasons, edited fields and failed checks."""
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for each in rows.filter(objections__isnull=False).values_list("objections", flat=True):
        for kind, counts in (each or {}).items():
            found[kind].update(counts)
    return {kind: _commonest(found[kind]) for kind in ("reasons", "edited", "failed_checks")}


def _commonest(counts: Counter[str]) -> dict[str, int]:
    top = {text or "No reason chosen": count for text, count in counts.most_common(_MOST_BARS)}
    rest = counts.total() - sum(top.values())
    return top | ({"All others": rest} if rest else {})


@dataclass(frozen=True)
class Agreement:
    blind: Rate
    """Views formed without the proposal that matched it. "Cannot tell" is left out."""
    not_blind: Rate
    """Approvals, among the approvals, edits and rejections of everyone who saw the proposal at once."""
    swayed: Rate
    """Approvals, among the decisions of those whose blind view had differed."""
    unsure: int
    second_looks: Rate
    """Those that agreed, or in which a manager upheld the decision."""


def agreement(rows: QuerySet[DayFigures]) -> Agreement:
    names = ("blind_agreed", "blind_differed", "blind_unsure", "sighted_approved", "sighted", "swayed", "differed")
    n = rows.aggregate(**sums(*names, "stood", "looked"))
    return Agreement(
        blind=Rate(n["all_blind_agreed"], n["all_blind_agreed"] + n["all_blind_differed"]),
        not_blind=Rate(n["all_sighted_approved"], n["all_sighted"]),
        swayed=Rate(n["all_swayed"], n["all_differed"]),
        unsure=n["all_blind_unsure"],
        second_looks=Rate(n["all_stood"], n["all_looked"]),
    )
