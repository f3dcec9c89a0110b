"""Which of the parts that work in the background are alive."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, Max, Q, QuerySet
from django.db.models.functions import Now

from ..models import Deployment, Heartbeat, Part
from ..models.compiled import compiled

BEAT_SECONDS = 5
SILENCE = timedelta(seconds=30)

_RECENT = Q(seen_at__gt=Now() - SILENCE)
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


def living() -> dict[Part, int]:
    """How many processes each part has."""
    counts = dict(Heartbeat.objects.filter(_RECENT, has_stopped=False).values_list("part").annotate(Count("pk")))
    return {part: min(counts.get(part, 0), 1) if part is Part.BROKER else counts.get(part, 0) for part in Part}


@compiled
def _last_seen() -> QuerySet[Heartbeat, Any]:
    return Heartbeat.objects.values_list("part").annotate(Max("seen_at"), recent=Count("pk", filter=_RECENT))


def outages() -> list[Outage]:
    """What people should be told. A start or a restart that is over within the allowed silence is not worth it."""
    seen = {part: (seen_at, recent) for part, seen_at, recent in _last_seen()}
    silent = [part for part in Part if not seen.get(part, (None, 0))[1]]
    if not silent or not Deployment.objects.filter(prepared_at__lte=Now() - SILENCE).exists():
        return []
    # The broker is heard from only by way of the other two.
    causes = [part for part in silent if part is not Part.BROKER] or silent
    return [Outage(*_OUTAGES[part], seen.get(part, (None, 0))[0]) for part in causes]
