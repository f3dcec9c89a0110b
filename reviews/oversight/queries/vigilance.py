"""How attentively each person is working."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.contrib.postgres.aggregates import ArrayAgg
from django.db.models import QuerySet

from ...core.access import colleagues_of
from ...core.rates import Rate
from ...domain.proposals import DecisionType
from ...domain.roles import DECIDERS, Role
from ...models import Person, Retraining
from ...quality.queries.figures import Scope, figures_in, median_of, sums
from ...routing.daily_caps import Allowance, allowances
from ..scores import ProbeResults
from .probe_routes import ProbeRouter
from .probes import flags_on, results_of

PERIOD = timedelta(days=28)
LONG_STREAK = 25


@dataclass(frozen=True)
class Vigilance:
    person: Person
    allowances: list[Allowance]
    decided: int
    median_seconds: float | None
    quick: Rate
    """Among their approvals."""
    streak: int
    """Approvals since their last decision of another kind."""
    tally: ProbeResults
    flag: Retraining | None
    unseen_probes: int | None
    """None if they get none. It is kept from the reviewer, who could watch it fall as a probe is dealt."""

    @property
    def has_cap(self) -> bool:
        return any(not allowance.is_lifted for allowance in self.allowances)


def people_for(viewer: Person) -> QuerySet[Person]:
    if viewer.role == Role.AUDITOR:
        return Person.objects.filter(role__in=DECIDERS, is_active=True)
    return Person.objects.filter(pk=viewer.pk) if viewer.role == Role.REVIEWER else colleagues_of(viewer)


def vigilance_of(people: Sequence[Person], viewer: Person, now: datetime) -> list[Vigilance]:
    rows = figures_in(Scope(days=PERIOD.days), viewer, now, by_person=True).filter(person__in=people)
    counts = rows.values_list("person").annotate(**sums("judged", "quick", "approved"), all_times=ArrayAgg("times"))
    found = {person_id: rest for person_id, *rest in counts}
    dealing = ProbeRouter()
    return [_standing(person, viewer, dealing, now, *found.get(person.pk, (0, 0, 0, []))) for person in people]


def _standing(
    person: Person,
    viewer: Person,
    dealing: ProbeRouter,
    now: datetime,
    decided: int,
    quick: int,
    approvals: int,
    times: list[dict[str, int]],
) -> Vigilance:
    gets_probes = person.role == Role.REVIEWER and viewer != person and any(t.probe_percent for t in person.own_teams)
    return Vigilance(
        person=person,
        allowances=allowances(person, now),
        decided=decided,
        median_seconds=median_of(times),
        quick=Rate(quick, approvals),
        streak=_streak(person, viewer),
        tally=results_of(person),
        flag=flags_on(person.pk).first(),
        unseen_probes=dealing.count_for(person, now) if gets_probes else None,
    )


def _streak(person: Person, viewer: Person) -> int:
    rows = person.decisions.filter(review__probe_for=None)
    if viewer.role not in (Role.REVIEWER, Role.AUDITOR):
        rows = rows.filter(review__team__in=viewer.team_ids)
    others = rows.exclude(type=DecisionType.APPROVE).order_by("-decided_at")
    if broken_at := others.values_list("decided_at", flat=True).first():
        rows = rows.filter(decided_at__gt=broken_at)
    return rows.count()
