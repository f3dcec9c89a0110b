"""How many of each agent's threads are running, and how many wait for a worker."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Count, Exists, Min, OuterRef

from ...domain.words import counted
from ...models import Agent, Lease, Precedence, Thread

_NOUNS = {Precedence.DELIVERY: "decision", Precedence.SINGLE: "single thread", Precedence.BATCH: "batch row"}
_STALLED_AFTER = timedelta(minutes=1)


@dataclass(frozen=True)
class Backlog:
    agent: Agent
    running: int
    limit: int
    waiting: int
    """Threads whose work is due, and that no worker has taken. One that is held, or waits for review, has none due."""
    waiting_by_precedence: Mapping[Precedence, int]
    """Has every precedence, in the order in which workers take them."""
    oldest_wait: timedelta | None

    @property
    def is_at_limit(self) -> bool:
        return self.running >= self.limit

    @property
    def is_stalled(self) -> bool:
        """Whether work has waited a while although none of the agent's threads is running."""
        return not self.running and self.oldest_wait is not None and self.oldest_wait >= _STALLED_AFTER

    @property
    def summary(self) -> str:
        """The figures in one line, for a terminal."""
        line = f"{self.agent.name}: {self.running:,} running, of at most {self.limit:,}; {self.waiting:,} waiting"
        if self.oldest_wait is not None:
            line += f", for up to {self.oldest_wait.total_seconds():,.0f} s"
        return line

    @property
    def waiting_in_words(self) -> list[str]:
        return [counted(count, _NOUNS[kind]) for kind, count in self.waiting_by_precedence.items() if count]


def backlogs(now: datetime) -> list[Backlog]:
    """Every agent's backlog. It reads only the leases and the threads that have work, never the history."""
    running = dict(Lease.objects.values_list("agent").annotate(count=Count("*")))
    due = Thread.objects.filter(~Exists(Lease.objects.filter(thread=OuterRef("pk"))), wake_at__lte=now)
    waiting: dict[UUID, dict[Precedence, int]] = defaultdict(lambda: dict.fromkeys(Precedence, 0))
    waits: dict[UUID, list[timedelta]] = defaultdict(list)
    groups = due.values_list("agent", "precedence").annotate(count=Count("*"), first_due_at=Min("wake_at"))
    for agent_id, precedence, count, first_due_at in groups:
        waiting[agent_id][Precedence(precedence)] = count
        waits[agent_id].append(now - first_due_at)
    return [
        Backlog(
            agent=agent,
            running=running.get(agent.pk, 0),
            limit=agent.runs_at_once,
            waiting=sum(waiting[agent.pk].values()),
            waiting_by_precedence=waiting[agent.pk],
            oldest_wait=max(waits[agent.pk], default=None),
        )
        for agent in Agent.objects.select_related("policy")
    ]


def busy_backlogs(now: datetime) -> list[Backlog]:
    """The backlogs of the agents that have a thread running or waiting."""
    return [backlog for backlog in backlogs(now) if backlog.running or backlog.waiting]
