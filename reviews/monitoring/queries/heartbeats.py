"""Which of the parts that work in the background are alive."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import product

from django.db.models import Count, Max, Q, QuerySet
from django.db.models.functions import Now

from ...models import Deployment, Heartbeat, Part

BEAT_SECONDS = 5
SILENCE = timedelta(seconds=30)

_TRIAL = timedelta(seconds=20)
"""How long nothing may get from a living scheduler to a living worker before the broker is blamed."""


def _is_recent(field: str) -> Q:
    """A filter for a recent time in this field. One well ahead of the clock is from before the clock was set back."""
    return Q((f"{field}__gt", Now() - SILENCE), (f"{field}__lt", Now() + timedelta(seconds=BEAT_SECONDS)))


_RECENT = _is_recent("seen_at")
_OUTAGES = {
    Part.WORKER: ("No worker is running.", "Decisions are kept, and reach their agents once one is back."),
    Part.SCHEDULER: ("The scheduler is not running.", "Deadlines, retries and the sealing of receipts wait for it."),
    Part.BROKER: (
        "Messages are not reaching the workers.",
        "Decisions are kept, and reach their agents once the broker is back.",
    ),
}


@dataclass(frozen=True)
class Outage:
    what: str
    effect: str
    seen_at: datetime | None


def living_beats() -> QuerySet[Heartbeat]:
    return Heartbeat.objects.filter(_RECENT, has_stopped=False)


def living() -> dict[Part, int]:
    """How many living processes each part has."""
    counts = dict(living_beats().values_list("part").annotate(Count("pk")))
    if Part.BROKER in counts:
        counts[Part.BROKER] = 1  # There is one broker, however many workers have heard from it.
    return {part: counts.get(part, 0) for part in Part}


def is_broker_down() -> bool:
    """Whether no message has got through, although a worker and a scheduler have both been alive for long enough."""
    if living()[Part.BROKER]:
        return False
    alive = list(living_beats())
    workers = [each for each in alive if each.part == Part.WORKER]
    schedulers = [each for each in alive if each.part == Part.SCHEDULER]
    heard = Heartbeat.objects.filter(part=Part.BROKER, seen_at__lte=Now()).order_by("-seen_at")
    last_heard = list(heard.values_list("seen_at", flat=True)[:1])
    for worker, scheduler in product(workers, schedulers):
        began = max(worker.alive_since, scheduler.alive_since, *last_heard)
        if min(worker.seen_at, scheduler.seen_at) - began >= _TRIAL:
            return True
    return False


def outages() -> list[Outage]:
    """The outages that people should be told of. A start or restart within the allowed silence is not one."""
    beats = Heartbeat.objects.values_list("part").annotate(Max("seen_at"), recent=Count("pk", filter=_RECENT))
    seen = {part: (seen_at, recent) for part, seen_at, recent in beats}
    silent = [part for part in Part if not seen.get(part, (None, 0))[1]]
    if not silent or not Deployment.objects.exclude(_is_recent("prepared_at")).exists():
        return []
    causes: list[Part] = [part for part in silent if part is not Part.BROKER]
    if not causes and is_broker_down():
        causes = [Part.BROKER]
    return [Outage(*_OUTAGES[part], seen.get(part, (None, 0))[0]) for part in causes]
