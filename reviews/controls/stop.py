"""The stop switch. It holds every delivery that has not begun, and every recovery of one that has.

Each stop has its own reason and is lifted by itself, so ending one incident never ends another.
"""

from datetime import datetime
from uuid import UUID

from django.db import transaction

from ..core.access import require
from ..core.locks import lock_controls
from ..core.messages import check_message
from ..core.receipts import Actor, append
from ..core.responsibility import all_managers, answers_for, managers_in, require_own_agent, teams_of_agent
from ..domain.errors import Conflict, NotAllowed
from ..domain.roles import MANAGERS
from ..domain.values import JsonObject
from ..domain.words import counted
from ..models import Agent, Person, ReceiptKind, Stop
from ..notifications.call_managers import call_admins
from ..notifications.events import Event
from ..notifications.notify import announce, clear_notifications
from .held_threads import wake_held_threads
from .queries import stops, stops_holding

_PAGE = "/console/agents/"


def stop(*, agent: Agent | None, message: str, follows_restore: bool = False, by: Actor, now: datetime) -> Stop:
    """Stop an agent, or with None every agent. Any manager may. Once this returns, no delivery begins."""
    person = by if isinstance(by, Person) else None
    if person:
        require(person, MANAGERS)
    check_message(message, required=True)
    with transaction.atomic():
        lock_controls(to_change=True)
        same = Stop.objects.filter(agent=agent, message=message, stopped_by=person, follows_restore=follows_restore)
        if repeated := same.first():
            return repeated
        switch = Stop.objects.create(
            agent=agent, message=message, stopped_by=person, stopped_at=now, follows_restore=follows_restore
        )
        details = {"stopped": True, "message": message}
        _record(switch, f"{switch.scope} was stopped", details, by=by, now=now)
        _warn_of_no_manager([agent] if agent else [], now)
    return switch


def lift(*, stop_id: UUID, message: str, by: Person, now: datetime) -> tuple[Stop, str]:
    """Lift a stop for the agents of the manager's own teams. Returns it, and a sentence on what that did."""
    require(by, MANAGERS)
    check_message(message, required=True)
    with transaction.atomic():
        lock_controls(to_change=True)
        switch = stops().filter(pk=stop_id).first()
        if switch is None:
            raise Conflict("That stop has already been lifted.")
        if switch.agent:
            require_own_agent(by, switch.agent, to=f"lift a stop on {switch.agent}")
        kept = [] if switch.agent else _keep_for_other_teams(switch, by)
        Stop.objects.filter(pk=stop_id).delete()
        wake_held_threads(switch.agent, now=now)
        what, proviso = _effect_of_lifting(switch, kept)
        details: JsonObject = {"stopped": False, "message": message}
        if kept:
            details["still_stopped"] = [agent.name for agent in kept]
        clear_notifications(_PAGE, part=f"stop-{stop_id}", now=now)
        _record(switch, what, details, proviso=proviso, by=by, now=now)
        _warn_of_no_manager(kept, now)
    return switch, f"{what}{proviso}."


def _keep_for_other_teams(switch: Stop, manager: Person) -> list[Agent]:
    """Give each agent that the manager does not answer for its own copy of a stop on every agent."""
    agents = list(Agent.objects.select_related("policy"))
    others = [agent for agent in agents if not answers_for(manager, agent)]
    if others and others == agents:
        raise NotAllowed("No agent sends reviews to your teams, so another manager must lift this stop.")
    Stop.objects.bulk_create(
        Stop(
            agent=agent,
            message=switch.message,
            stopped_by=switch.stopped_by,
            stopped_at=switch.stopped_at,
            follows_restore=switch.follows_restore,
        )
        for agent in others
    )
    return others


def _warn_of_no_manager(stopped: list[Agent], now: datetime) -> None:
    """Tell the admins of each stopped agent whose teams have nobody at work who could start it again."""
    for agent in stopped:
        team_ids = teams_of_agent(agent)
        if not managers_in(team_ids):
            call_admins(Event.CONTROL_CHANGED, f"{agent} is stopped.", team_ids=team_ids, to="lift the stop", now=now)


def _effect_of_lifting(switch: Stop, kept: list[Agent]) -> tuple[str, str]:
    """What happened, and the end of that sentence if something is still stopped."""
    lifted = f"A stop on {switch.agent or 'every agent'} was lifted"
    if stops_holding(switch.agent_id).exists():
        return lifted, ", but another stop still holds"
    if kept:
        return lifted, f", except for {counted(len(kept), 'agent')} of other teams"
    if switch.agent is None and Stop.objects.exists():
        return lifted, ", except for those with a stop of their own"
    return f"{switch.scope} was started again", ""


def _record(switch: Stop, what: str, details: JsonObject, *, proviso: str = "", by: Actor, now: datetime) -> None:
    details = {"change": "stop", "stop": switch.pk} | details
    append(ReceiptKind.CONTROL, what + proviso, details, by=by, at=now, agent_id=switch.agent_id)
    others = [manager for manager in all_managers() if manager != by]
    text = f"{what} by {by}{proviso}."
    announce(Event.CONTROL_CHANGED, text, about=_PAGE, part=f"stop-{switch.pk}", people=others, now=now)
