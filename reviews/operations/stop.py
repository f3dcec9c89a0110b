"""The stop switch. It holds every delivery that has not begun, and every recovery of one that has."""

from datetime import datetime
from uuid import UUID

from django.db import transaction

from ..domain.errors import Conflict
from ..domain.roles import MANAGERS
from ..ledger.append import Actor, append
from ..models import Agent, Event, Person, ReceiptKind, Stop
from ..queries.access import one, require
from ..queries.controls import stops
from ..queries.eligibility import managers_of
from .clearance import look_again
from .locks import lock_controls
from .messages import check_message
from .notify import announce, retire


def stop(*, agent: Agent | None, message: str, follows_restore: bool = False, by: Actor, now: datetime) -> Stop:
    """None stops every agent. Once this returns, no delivery begins."""
    person = by if isinstance(by, Person) else None
    if person:
        require(person, MANAGERS)
    check_message(message, required=True)
    with transaction.atomic():
        lock_controls(to_change=True)
        defaults = {"message": message, "stopped_by": person, "stopped_at": now, "follows_restore": follows_restore}
        switch, is_new = Stop.objects.get_or_create(agent=agent, defaults=defaults)
        if is_new:
            _record(switch, "stopped", message, by, now)
    return switch


def lift(*, stop_id: UUID, message: str, by: Person, now: datetime) -> Stop:
    require(by, MANAGERS)
    check_message(message, required=True)
    with transaction.atomic():
        lock_controls(to_change=True)
        if not stops().filter(pk=stop_id).exists():
            raise Conflict("That stop has already been lifted.")
        switch = one(stops(), stop_id)
        Stop.objects.filter(pk=stop_id).delete()
        look_again(switch.agent, now=now)
        _record(switch, "started again", message, by, now)
    return switch


def _record(switch: Stop, verb: str, message: str, by: Actor, now: datetime) -> None:
    summary = f"{switch.scope} was {verb}"
    details = {"change": "stop", "stopped": verb == "stopped", "message": message}
    append(ReceiptKind.CONTROL, summary, details, by=by, at=now, agent_id=switch.agent_id)
    others = [manager for manager in managers_of(None) if manager != by]
    page, part = "/console/agents/", f"stop-{switch.agent_id or 'all'}"
    retire(page, part=part, now=now)
    announce(Event.CONTROL_CHANGED, f"{summary} by {by}.", about=page, part=part, people=others, now=now)
