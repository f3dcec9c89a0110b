"""Stop switches, and the evidence for trusting an agent."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Count, F, Q, QuerySet

from ..core.rates import Rate
from ..domain.proposals import DecisionType
from ..domain.routes import Verdict
from ..models import Agent, Alarm, AlarmKind, DecidedBy, Hold, Review, Stop, Thread
from .drift import BASELINE_WINDOW, DRIFT_WINDOW

EVIDENCE_DAYS = 90
OVERRIDES = (DecisionType.EDIT, DecisionType.REJECT)


def is_stopped(agent_id: UUID) -> bool:
    return stops_holding(agent_id).exists()


def stops_holding(agent_id: UUID | None) -> QuerySet[Stop]:
    """The stops on this agent, and those on every agent."""
    return Stop.objects.filter(Q(agent=None) | Q(agent=agent_id))


def is_restore_stopped() -> bool:
    """Whether the stop that a restore makes is still on."""
    return Stop.objects.filter(follows_restore=True).exists()


def stops() -> QuerySet[Stop]:
    """The stops that are on: a restore's, then others on every agent, then each agent's."""
    rows = Stop.objects.select_related("agent", "stopped_by")
    return rows.order_by("-follows_restore", F("agent__title").asc(nulls_first=True), "stopped_at")


def held_by_controls() -> QuerySet[Thread]:
    """The threads that a stop, a stage or parking holds. Those of a paused batch wait for it to be resumed instead."""
    return Thread.objects.exclude(held_by="").exclude(held_by=Hold.BATCH)


def held_threads() -> dict[UUID, int]:
    """How many held threads each agent has."""
    return dict(held_by_controls().values_list("agent").annotate(Count("pk")))


def decided(agent: Agent) -> QuerySet[Review]:
    """The decided reviews of the agent's stable version. Another version's say nothing of how far to trust it."""
    rows = Review.objects.filter(agent=agent).exclude(result="")
    if agent.versions.count() > 1:
        return rows.filter(pause__thread__version=agent.stable_version)
    return rows


@dataclass(frozen=True)
class TrackRecord:
    agreement: Rate
    """Of the reviews that an allow rule would have approved, those that people approved unchanged."""
    overrides: Rate
    automatic: int
    unverified: int
    """Outcomes that were unknown, or that readback contradicted."""
    open_alarms: int


def record_of(agent: Agent, now: datetime) -> TrackRecord:
    since = now - timedelta(days=EVIDENCE_DAYS)
    by_people = Q(decided_by=DecidedBy.PEOPLE)
    allowed = Q(verdict=Verdict.ALLOW)
    counts = (
        decided(agent)
        .filter(closed_at__gte=since)
        .aggregate(
            judged=Count("pk", filter=by_people),
            overridden=Count("pk", filter=by_people & Q(result__in=OVERRIDES)),
            allowed=Count("pk", filter=by_people & allowed),
            agreed=Count("pk", filter=by_people & allowed & Q(result=DecisionType.APPROVE)),
            automatic=Count("pk", filter=allowed & Q(decided_by=DecidedBy.RULE)),
        )
    )
    alarms = Alarm.objects.filter(agent=agent)
    own_alarms = alarms.filter(Q(thread=None) | Q(thread__version=agent.stable_version))
    return TrackRecord(
        agreement=Rate(counts["agreed"], counts["allowed"]),
        overrides=Rate(counts["overridden"], counts["judged"]),
        automatic=counts["automatic"],
        unverified=own_alarms.filter(kind=AlarmKind.UNVERIFIED_OUTCOME, raised_at__gte=since).count(),
        open_alarms=alarms.filter(cleared_at=None).count(),
    )


def override_rates(agent: Agent) -> tuple[Rate, Rate]:
    """The agent's override rates since its promotion and before, without allowed cases, which people stop seeing."""
    rows = decided(agent).filter(decided_by=DecidedBy.PEOPLE).exclude(verdict=Verdict.ALLOW).order_by("-closed_at")

    def rate(some: QuerySet[Review], size: int) -> Rate:
        results = list(some.values_list("result", flat=True)[:size])
        return Rate(sum(result in OVERRIDES for result in results), len(results))

    since = Q(closed_at__gte=agent.stage_since)
    return rate(rows.filter(since), DRIFT_WINDOW), rate(rows.exclude(since), BASELINE_WINDOW)
