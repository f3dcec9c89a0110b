"""Recording an agent's declared settings, which come from `merehaven.json` or, for a remote agent, an admin."""

from datetime import datetime

from django.db import transaction

from ..core.access import require_admin
from ..core.receipts import Actor, append
from ..dialects import REMAPPABLE
from ..domain.agent_settings import AgentSettings
from ..models import Agent, Pause, PauseStatus, ReceiptKind, Thread


def declare(*, agent: Agent, settings: AgentSettings, by: Actor, now: datetime) -> None:
    require_admin(by)
    before = agent.settings
    if settings == before:
        return
    with transaction.atomic():
        if settings.answer_mappings != before.answer_mappings:
            read_again_for_mappings(agent, now=now)
        agent.declared = settings.as_written()
        agent.save(update_fields=["declared"])
        details = {"change": "settings", "before": before.as_written(), "after": agent.declared}
        append(ReceiptKind.AGENT, f"Changed what is declared of {agent}", details, by=by, at=now, agent_id=agent.pk)


def read_again_for_mappings(agent: Agent, *, now: datetime) -> None:
    """Have the worker reopen each undecided review that the agent's answer mappings now read otherwise."""
    waiting = Pause.objects.filter(status=PauseStatus.WAITING, dialect__in=REMAPPABLE)
    Thread.objects.filter(agent=agent, pk__in=waiting.values("thread")).update(needs_reading=True, wake_at=now)
