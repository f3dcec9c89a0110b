"""Ending a canary without releasing its candidate. It takes one person, or none."""

from datetime import datetime
from uuid import UUID

from django.db import transaction

from ..controls.alarms import raise_alarm
from ..core import background
from ..core.access import get_visible, require
from ..core.locks import lock_agent, lock_thread
from ..core.messages import check_message
from ..core.receipts import append
from ..core.responsibility import require_own_agent
from ..domain.errors import Conflict
from ..domain.roles import INTERVENERS, Role
from ..models import (
    ActorType,
    Agent,
    AlarmKind,
    Canary,
    CanaryStatus,
    CanaryThread,
    Person,
    Precedence,
    ReceiptKind,
    ReleaseRequest,
    RunStatus,
    Thread,
    ThreadStatus,
)
from ..notifications.events import Event
from ..notifications.notify import announce, clear_notifications
from .comparison import evidence_of


def roll_back(*, canary_id: UUID, message: str, by: Person, now: datetime) -> Canary:
    require(by, INTERVENERS)
    check_message(message, required=True)
    with transaction.atomic():
        agent = lock_agent(get_visible(Canary.objects.all(), canary_id).agent_id)
        if by.role != Role.ADMIN:
            require_own_agent(by, agent, to=f"roll back a version of {agent}, besides an admin. You can still stop it")
        if agent.canary is None or agent.canary.pk != canary_id:
            raise Conflict("That canary has already ended.")
        canary = agent.canary
        canary.ended_by = by
        canary.message = message
        _roll_back(agent, canary, now)
        text = f"{by} rolled back {canary.candidate} of {agent}."
        announce(Event.CONTROL_CHANGED, text, about=agent.releases_url, now=now)
    return canary


def roll_back_by_itself(canary: Canary, cause: str, *, now: datetime) -> None:
    agent = lock_agent(canary.agent_id)
    if agent.canary is None or agent.canary.pk != canary.pk:
        return
    canary = agent.canary
    canary.cause = cause
    _roll_back(agent, canary, now)
    text = f"The candidate, {canary.candidate}, was rolled back. {cause}"
    raise_alarm(AlarmKind.ROLLBACK, text, agent=agent, thread=None, now=now)


def _roll_back(agent: Agent, canary: Canary, now: datetime) -> None:
    end_canary(agent, canary, CanaryStatus.ROLLED_BACK, now=now)
    details = {
        "change": "rolled_back",
        "version": canary.candidate.name,
        "stable": canary.stable.name,
        "percent": canary.percent,
        "cause": canary.cause,
        "message": canary.message,
        "evidence": evidence_of(canary),
    }
    by = canary.ended_by or ActorType.SYSTEM
    append(ReceiptKind.CONTROL, f"Rolled back {canary.candidate} of {agent}", details, by=by, at=now, agent_id=agent.pk)


def end_canary(agent: Agent, canary: Canary, status: CanaryStatus, *, now: datetime) -> None:
    """End the locked agent's canary, with its pilots and any step that waits for a second admin."""
    canary.status = status
    canary.ended_at = now
    canary.save()
    canary.pilots.all().delete()
    agent.canary = None
    agent.save(update_fields=["canary"])
    drop_request(agent, now=now)


def drop_request(agent: Agent, *, now: datetime) -> None:
    if ReleaseRequest.objects.filter(agent=agent).delete()[0]:
        clear_notifications(agent.releases_url, now=now)


def spare_from_rolled_back_version(thread: Thread, *, now: datetime) -> bool:
    """Give the stable version a thread that was to begin on one since rolled back. Returns whether it did.

    The caller holds the thread's lease, so it cannot begin meanwhile.
    """
    if thread.is_on_stable_version or thread.status != ThreadStatus.QUEUED:
        return False
    rolled_back = CanaryThread.objects.filter(canary__status=CanaryStatus.ROLLED_BACK)
    entry = rolled_back.filter(thread=thread, is_candidate=True, was_refused=False)
    if not entry.exists() or thread.runs.exclude(status=RunStatus.QUEUED).exists():
        return False
    with transaction.atomic():
        thread = lock_thread(thread.pk)
        thread.version = thread.agent.stable_version
        entry.delete()
        background.wake(thread, Precedence(thread.precedence), now=now)
    return True
