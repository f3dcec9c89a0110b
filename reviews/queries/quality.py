"""The quality dashboard's figures. No probe counts in any of them."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any
from uuid import UUID

from django.db.models import Aggregate, Count, Exists, F, FloatField, Func, OuterRef, Q, QuerySet, TextField
from django.db.models.functions import TruncDate
from django.utils import timezone

from ..domain.proposals import DecisionType
from ..domain.rates import Rate
from ..domain.roles import STAFF, Role
from ..models import BlindView, DecidedBy, Decision, LookStatus, Person, Receipt, ReceiptKind
from .access import require
from .controls import OVERRIDES

_MOST_ROWS = 30
_MOST_BARS = 6


@dataclass(frozen=True, kw_only=True)
class Scope:
    days: int = 28
    agent: str = ""
    route: str = ""
    rule: tuple[int, int] | None = None
    """A policy's version and a rule's number, which is 0 for what no rule matched."""
    person: UUID | None = None

    def start(self, now: datetime) -> datetime:
        midnight = timezone.localtime(now).replace(hour=0, minute=0, second=0, microsecond=0)
        return midnight - timedelta(days=self.days - 1)


def decisions_for(viewer: Person) -> QuerySet[Decision]:
    """A reviewer's own, or those of the viewer's teams."""
    require(viewer, STAFF)
    rows = Decision.objects.filter(review__probe_for=None)
    if viewer.role == Role.REVIEWER:
        return rows.filter(person=viewer)
    return rows if viewer.role == Role.AUDITOR else rows.filter(review__team__in=viewer.team_ids)


def decisions_in(scope: Scope, viewer: Person, now: datetime) -> QuerySet[Decision]:
    exact = {"review__agent__name": scope.agent, "review__route_version": scope.route, "person": scope.person}
    rows = decisions_for(viewer).filter(decided_at__gte=scope.start(now))
    if scope.rule:
        rows = rows.filter(review__policy__number=scope.rule[0], review__rule=scope.rule[1] or None)
    return rows.filter(**{name: value for name, value in exact.items() if value})


class Median(Aggregate):
    template = "percentile_cont(0.5) WITHIN GROUP (ORDER BY %(expressions)s)"
    output_field = FloatField()


@dataclass(frozen=True)
class Measures:
    volume: int = 0
    automatic: int = 0
    judged: int = 0
    overridden: int = 0
    median_seconds: float | None = None
    unknown: int = 0
    """Reviews whose outcome was at some time unknown, or contradicted by readback."""

    @property
    def automation(self) -> Rate:
        return Rate(self.automatic, self.volume)

    @property
    def overrides(self) -> Rate:
        return Rate(self.overridden, self.judged)


def _measures() -> dict[str, Aggregate]:
    by_people = Q(person__isnull=False)
    in_doubt = Receipt.objects.filter(kind=ReceiptKind.OUTCOME, result__in=["unknown", "mismatch"]).values("review")
    return {
        "volume": Count("review", distinct=True),
        "automatic": Count("pk", filter=Q(person=None, review__decided_by=DecidedBy.RULE)),
        "judged": Count("pk", filter=by_people),
        "overridden": Count("pk", filter=by_people & Q(type__in=OVERRIDES)),
        "median_seconds": Median("seconds"),
        "unknown": Count("review", distinct=True, filter=Q(review__in=in_doubt)),
    }


def measured(rows: QuerySet[Decision]) -> Measures:
    return Measures(**rows.aggregate(**_measures()))


def measured_by(rows: QuerySet[Decision], *keys: str, most: int = _MOST_ROWS) -> list[tuple[Any, Measures]]:
    """The busiest groups first, each with its values of `keys`."""
    found = rows.values(*keys).annotate(**_measures()).order_by("-volume", *keys)[:most]
    return [(tuple(row.pop(key) for key in keys), Measures(**row)) for row in found]


def daily(rows: QuerySet[Decision], scope: Scope, now: datetime) -> dict[date, Measures]:
    found = dict(measured_by(rows.annotate(day=TruncDate("decided_at")), "day", most=scope.days + 1))
    days = (scope.start(now).date() + timedelta(days=n) for n in range(scope.days))
    return {day: found.get((day,), Measures()) for day in days}


def objections(rows: QuerySet[Decision]) -> dict[str, dict[str, int]]:
    """The commonest reasons, edited fields and failed checks."""

    def commonest(column: str) -> dict[str, int]:
        items = rows.exclude(**{column: []}).values_list(Func(F(column), function="unnest", output_field=TextField()))
        return dict(Counter(item for (item,) in items).most_common(_MOST_BARS))

    reasons = rows.filter(person__isnull=False, type__in=OVERRIDES).values_list("reason").annotate(n=Count("pk"))
    return {
        "reasons": {reason or "No reason chosen": count for reason, count in reasons.order_by("-n")[:_MOST_BARS]},
        "edited": commonest("edited"),
        "failed_checks": commonest("failed_checks"),
    }


@dataclass(frozen=True)
class Agreement:
    blind: Rate
    """Views formed without the proposal that matched it. "Cannot tell" is left out."""
    sighted: Rate
    """Approvals, among the approvals, edits and rejections of everyone who saw the proposal at once."""
    swayed: Rate
    """Approvals, among the decisions of those whose blind view had differed."""
    unsure: int
    second_looks: Rate
    """Those that agreed, or in which a manager upheld the decision."""


def agreement(rows: QuerySet[Decision], person_id: UUID | None = None) -> Agreement:
    """A view counts once its review is decided, even if by someone else: those who differ are likelier to escalate."""
    given = BlindView.objects.filter(review__in=rows.values("review")).exclude(view="")
    verdicts = dict(
        (given.filter(person=person_id) if person_id else given).values_list("agrees").annotate(Count("pk"))
    )
    own = BlindView.objects.filter(review=OuterRef("review"), person=OuterRef("person"))
    differed, approved = Q(Exists(own.filter(agrees=False))), Q(type=DecisionType.APPROVE)
    sighted = ~Q(Exists(own)) & Q(person__isnull=False) & ~Q(type=DecisionType.RESPOND)
    conditions = {
        "differed": differed,
        "swayed": differed & approved,
        "sighted": sighted,
        "approved": sighted & approved,
        "looked": Q(second_look__status__in=set(LookStatus) - {LookStatus.WAITING}),
        "stood": Q(second_look__status__in=[LookStatus.AGREED, LookStatus.UPHELD]),
    }
    n = rows.aggregate(**{name: Count("pk", filter=condition) for name, condition in conditions.items()})
    return Agreement(
        blind=Rate(verdicts.get(True, 0), verdicts.get(True, 0) + verdicts.get(False, 0)),
        sighted=Rate(n["approved"], n["sighted"]),
        swayed=Rate(n["swayed"], n["differed"]),
        unsure=verdicts.get(None, 0),
        second_looks=Rate(n["stood"], n["looked"]),
    )
