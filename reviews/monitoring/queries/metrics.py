"""Prometheus metrics. They are read from the database at each scrape, so any web process gives the whole picture.

Each comes from the open work or from a recent window, never from all of history.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Aggregate, Count, DurationField, F, Max, Min, Q, QuerySet
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from ...controls.queries import OVERRIDES, held_by_controls
from ...models import (
    LIVE,
    Agent,
    Alarm,
    AlarmKind,
    DecidedBy,
    Dispatch,
    ModelUsage,
    PauseStatus,
    Receipt,
    ReceiptKind,
    Review,
    ReviewStatus,
    SelfCheck,
    Server,
    Stop,
    Thread,
    Token,
    Unsealed,
)
from ...threads.queries.backlog import backlogs
from .heartbeats import living
from .storage import database_has_room

_HOUR = timedelta(hours=1)
_DAY = timedelta(days=1)


class _Quantile(Aggregate):
    function = "percentile_cont"
    template = "%(function)s(%(share)s) WITHIN GROUP (ORDER BY %(expressions)s)"
    output_field = DurationField()


def _gauge(name: str, meaning: str, labels: Sequence[str], rows: Iterable[Sequence[Any]]) -> Metric:
    """Make a gauge. Each row is its labels' values, then the number."""
    family = GaugeMetricFamily(f"merehaven_{name}", meaning, labels=labels)
    for *values, number in rows:
        family.add_metric(
            [str(value) for value in values], number.total_seconds() if isinstance(number, timedelta) else number
        )
    return family


def _real_reviews() -> QuerySet[Review]:
    return Review.objects.filter(pause__isnull=False)


@dataclass(frozen=True)
class Metrics:
    now: datetime

    def collect(self) -> Iterator[Metric]:
        agents = dict(Agent.objects.values_list("pk", "name"))
        yield from self._queue(agents)
        yield from self._decisions(agents)
        yield from self._deliveries(agents)
        yield from self._backlogs()
        yield from self._trouble(agents)
        yield from self._platform()
        tokens = CounterMetricFamily(
            "merehaven_model_tokens", "Tokens that hosted agents have used.", labels=["agent", "model", "direction"]
        )
        for *values, number in ModelUsage.objects.values_list("agent__name", "model", "direction", "tokens"):
            tokens.add_metric(values, number)
        yield tokens

    def _by_agent(
        self, agents: dict[Any, str], rows: QuerySet[Any], **figures: tuple[str, Aggregate]
    ) -> Iterator[Metric]:
        """Make several gauges by agent, in one query. An agent with no rows has 0, and a time becomes its age."""
        grouped = rows.order_by().values("agent").annotate(**{name: figure for name, (_, figure) in figures.items()})
        found = {row["agent"]: row for row in grouped}
        for name, (meaning, _) in figures.items():
            numbers = {agent: found.get(pk, {}).get(name) or 0 for pk, agent in agents.items()}
            yield _gauge(
                name,
                meaning,
                ["agent"],
                ((agent, self._age(n) if isinstance(n, datetime) else n) for agent, n in numbers.items()),
            )

    def _age(self, moment: datetime | None) -> timedelta:
        return max(self.now - (moment or self.now), timedelta(0))

    def _queue(self, agents: dict[Any, str]) -> Iterator[Metric]:
        return self._by_agent(
            agents,
            _real_reviews().filter(status=ReviewStatus.OPEN),
            queue_depth=("Open reviews.", Count("pk")),
            queue_oldest_seconds=("The age of the oldest open review.", Min("created_at")),
            reviews_overdue=("Open reviews that are past their deadline.", Count("pk", filter=Q(due_at__lte=self.now))),
        )

    def _decisions(self, agents: dict[Any, str]) -> Iterator[Metric]:
        rows = _real_reviews().exclude(result="").filter(agent__in=list(agents), closed_at__gte=self.now - _DAY)
        by_people = Q(decided_by=DecidedBy.PEOPLE)
        late = Q(closed_at__gt=F("due_at")) | Q(decided_by=DecidedBy.TIMEOUT)
        judged, overridden, missed = self._by_agent(
            agents,
            rows,
            decided_by_people_last_day=("Reviews that people decided.", Count("pk", filter=by_people)),
            overridden_last_day=(
                "Those that they edited or rejected.",
                Count("pk", filter=by_people & Q(result__in=OVERRIDES)),
            ),
            deadlines_missed_last_day=("Reviews decided after their deadline.", Count("pk", filter=late)),
        )
        pairs = zip(overridden.samples, judged.samples, strict=True)
        rates = [(whole.labels["agent"], part.value / whole.value) for part, whole in pairs if whole.value]
        yield from (judged, overridden, missed)
        yield _gauge("override_ratio_last_day", "The share edited or rejected.", ["agent"], rates)

    def _deliveries(self, agents: dict[Any, str]) -> Iterator[Metric]:
        live = _real_reviews().filter(pause__status__in=LIVE).exclude(pause__status=PauseStatus.WAITING)
        decided = (
            live.values("pause", "agent")
            .annotate(at=Max("closed_at"))
            .values_list("agent", "pause__thread__held_by", "at")
        )
        waits: dict[Any, list[timedelta]] = {pk: [] for pk in agents}
        for agent, held_by, at in decided:
            if not held_by:
                waits.setdefault(agent, []).append(self._age(at))
        yield _gauge(
            "delivery_lag_seconds",
            "How long the oldest decision has waited to reach its agent, unless a stop or a stage holds it.",
            ["agent"],
            ((name, max(waits[pk], default=0)) for pk, name in agents.items()),
        )
        applied = Receipt.objects.filter(
            kind=ReceiptKind.DELIVERY, result=PauseStatus.APPLIED, at__gte=self.now - _HOUR
        )
        yield from self._by_agent(
            agents,
            applied.filter(thread__isnull=False, parent__decision__is_final=True),
            delivery_p95_seconds_last_hour=(
                "From a decision to its delivery, at the 95th percentile.",
                _Quantile(F("at") - F("parent__at"), share=0.95),
            ),
        )
        yield from self._by_agent(
            agents,
            held_by_controls(),
            threads_held=("Threads that a stop, a stage or parking holds.", Count("pk")),
        )

    def _backlogs(self) -> Iterator[Metric]:
        found = backlogs(self.now)
        yield _gauge(
            "threads_running",
            "Threads that a worker is running.",
            ["agent"],
            ((backlog.agent.name, backlog.running) for backlog in found),
        )
        yield _gauge(
            "threads_running_limit",
            "The most threads that may run at once.",
            ["agent"],
            ((backlog.agent.name, backlog.limit) for backlog in found),
        )
        yield _gauge(
            "threads_waiting",
            "Threads whose work is due, and that no worker has taken.",
            ["agent"],
            ((backlog.agent.name, backlog.waiting) for backlog in found),
        )
        yield _gauge(
            "threads_waiting_oldest_seconds",
            "The longest that a thread has waited for a worker.",
            ["agent"],
            ((backlog.agent.name, backlog.oldest_wait or 0) for backlog in found),
        )

    def _trouble(self, agents: dict[Any, str]) -> Iterator[Metric]:
        troubled = Thread.objects.exclude(trouble="").values_list("agent__name", "trouble").annotate(Count("pk"))
        yield _gauge(
            "threads_in_trouble", "Threads that have failed or need attention.", ["agent", "trouble"], troubled
        )
        failed = Q(kind=ReceiptKind.DELIVERY, result=PauseStatus.FAILED)
        unverified = Q(kind=ReceiptKind.OUTCOME, result__in=["unknown", "mismatch"])
        yield from self._by_agent(
            agents,
            Receipt.objects.filter(failed | unverified, at__gte=self.now - _DAY, thread__isnull=False),
            deliveries_failed_last_day=("Decisions whose delivery failed.", Count("pk", filter=failed)),
            outcomes_unverified_last_day=(
                "Outcomes reported as unknown, or contradicted by readback.",
                Count("pk", filter=unverified),
            ),
        )
        yield from self._by_agent(
            agents,
            _real_reviews().filter(status=ReviewStatus.OPEN, pause__reconciles=True),
            unknown_outcomes=("Actions whose outcome waits for a person to reconcile it.", Count("pk")),
        )
        alarms = dict(Alarm.objects.filter(cleared_at=None).values_list("kind").annotate(Count("pk")))
        yield _gauge(
            "alarms",
            "Alarms that no manager has cleared.",
            ["kind"],
            ((kind, alarms.get(kind, 0)) for kind in AlarmKind),
        )

    def _platform(self) -> Iterator[Metric]:
        yield _gauge("alive", "Processes heard from lately; for the broker, 1 or 0.", ["part"], living().items())
        unsealed = Unsealed.objects.order_by("pk").values_list("receipt__at", flat=True).first()
        tokens = Token.objects.filter(revoked_at=None, expires_at__range=(self.now, self.now + 14 * _DAY))
        for name, meaning, number in (
            ("database_has_room", "1 unless the database is full or read-only.", int(database_has_room())),
            ("stops", "Stop switches that are on.", Stop.objects.count()),
            ("unsealed_oldest_seconds", "The age of the oldest receipt under no tree head.", self._age(unsealed)),
            (
                "log_faults",
                "Faults in the latest self-check.",
                sum(SelfCheck.objects.values_list("fault_count", flat=True)),
            ),
            (
                "messages_failing",
                "Emails and webhooks not yet sent after a failure.",
                Dispatch.objects.exclude(cause="").exclude(address__is_active=False).count(),
            ),
            (
                "agent_servers_unreachable",
                "Agent Servers that do not answer.",
                Server.objects.filter(is_active=True, failures__gt=0).count(),
            ),
            ("api_tokens_expiring", "API tokens that expire within 14 days.", tokens.count()),
        ):
            yield _gauge(name, meaning, [], [[number]])
