"""How attentively each person is working."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, Q, QuerySet

from ..domain.proposals import DecisionType
from ..domain.rates import Rate
from ..domain.roles import DECIDERS, Role
from ..domain.vigilance import Tally
from ..models import Person, Retraining
from .access import colleagues_of
from .load import Allowance, allowances
from .probes import fresh_cases, tally_of
from .quality import Median, decisions_for

PERIOD = timedelta(days=28)
QUICK_SECONDS = 10
LONG_STREAK = 25


@dataclass(frozen=True)
class Standing:
    person: Person
    allowances: list[Allowance]
    decided: int
    median_seconds: float | None
    quick: Rate
    """Among their approvals."""
    streak: int
    """Approvals since their last decision of another kind."""
    tally: Tally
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


def standing_of(person: Person, viewer: Person, now: datetime) -> Standing:
    theirs, approved = decisions_for(viewer).filter(person=person), Q(type=DecisionType.APPROVE)
    counts = theirs.filter(decided_at__gte=now - PERIOD).aggregate(
        decided=Count("pk"),
        median=Median("seconds"),
        approvals=Count("pk", filter=approved),
        quick=Count("pk", filter=approved & Q(seconds__lt=QUICK_SECONDS)),
    )
    broken_at = theirs.exclude(approved).order_by("-decided_at").values_list("decided_at", flat=True).first()
    gets_probes = person.role == Role.REVIEWER and viewer != person and any(t.probe_percent for t in person.own_teams)
    return Standing(
        person=person,
        allowances=allowances(person, now),
        decided=counts["decided"],
        median_seconds=counts["median"],
        quick=Rate(counts["quick"], counts["approvals"]),
        streak=(theirs.filter(decided_at__gt=broken_at) if broken_at else theirs).count(),
        tally=tally_of(person),
        flag=person.retrainings.filter(cleared_at=None).first(),
        unseen_probes=fresh_cases(person, now).values("source").distinct().count() if gets_probes else None,
    )
