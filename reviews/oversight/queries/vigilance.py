"""Each person's vigilance: their pace, their run of approvals and their probe results."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import QuerySet

from ...core.access import colleagues_of
from ...core.rates import Rate
from ...domain.proposals import DecisionType
from ...domain.roles import DECIDERS, Role
from ...models import Person, Retraining
from ...quality.queries.figures import ALL_TIMES, Scope, figures_in, median_in, sums
from ...routing.daily_caps import Allowance, allowances, is_held_back_by_cap
from ..scores import ProbeResults
from .probe_routes import ProbeRouter
from .probes import flags_on, results_of

PERIOD = timedelta(days=28)
LONG_STREAK = 25


@dataclass(frozen=True)
class Vigilance:
    person: Person
    allowances: list[Allowance]
    is_held_back: bool
    """By a daily cap in one of the viewer's teams."""
    decided: int
    median_seconds: float | None
    quick: Rate
    """Among their approvals."""
    streak: int
    """Approvals since their last decision of another kind."""
    results: ProbeResults
    flag: Retraining | None
    unseen_probes: int | None
    """None if they get none. It is kept from the reviewer, who could watch it fall as a probe is served."""


def people_for(viewer: Person) -> QuerySet[Person]:
    if viewer.role == Role.AUDITOR:
        return Person.objects.filter(role__in=DECIDERS, is_active=True)
    return Person.objects.filter(pk=viewer.pk) if viewer.role == Role.REVIEWER else colleagues_of(viewer)


def vigilance_of(people: Sequence[Person], viewer: Person, now: datetime) -> list[Vigilance]:
    rows = figures_in(Scope(days=PERIOD.days), viewer, now, by_person=True).filter(person__in=people)
    counts = rows.values_list("person").annotate(**sums("judged", "quick", "approved"), all_times=ALL_TIMES)
    found = {person_id: rest for person_id, *rest in counts}
    router = ProbeRouter()
    everyone = []
    for person in people:
        decided, quick, approvals, times = found.get(person.pk, (0, 0, 0, ""))
        gets_probes = person.role == Role.REVIEWER and any(team.probe_percent for team in person.own_teams)
        today = allowances(person, now)
        liftable = [each for each in today if each.team.pk in viewer.team_ids]
        vigilance = Vigilance(
            person=person,
            allowances=today,
            is_held_back=is_held_back_by_cap(person, liftable, now),
            decided=decided,
            median_seconds=median_in(times),
            quick=Rate(quick, approvals),
            streak=_streak(person, viewer),
            results=results_of(person),
            flag=flags_on(person.pk).first(),
            unseen_probes=router.count_for(person, now) if gets_probes and viewer != person else None,
        )
        everyone.append(vigilance)
    return everyone


def _streak(person: Person, viewer: Person) -> int:
    rows = person.decisions.filter(review__probe_for=None)
    if viewer.role not in (Role.REVIEWER, Role.AUDITOR):
        rows = rows.filter(review__team__in=viewer.team_ids)
    others = rows.exclude(type=DecisionType.APPROVE).order_by("-decided_at")
    if broken_at := others.values_list("decided_at", flat=True).first():
        rows = rows.filter(decided_at__gt=broken_at)
    return rows.count()
