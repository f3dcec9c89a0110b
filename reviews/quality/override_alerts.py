"""Alerting managers when an agent's override rate leaves its rolling baseline."""

from datetime import datetime

from django.db import transaction
from django.db.models import Q

from ..controls.alarms import raise_alarm
from ..core.locks import lock_agent
from ..models import Alarm, AlarmKind
from .queries.trends import RECENT, override_shifts
from .recount import recount


def watch_override_rates(*, now: datetime) -> None:
    """Raise an alarm for each agent whose override rate has shifted, unless one stands or was raised lately."""
    recount(now=now)
    for agent_id, shift in override_shifts(None, now).items():
        with transaction.atomic():
            agent = lock_agent(agent_id)
            earlier = Alarm.objects.filter(agent=agent, kind=AlarmKind.OVERRIDE_RATE)
            if not earlier.filter(Q(cleared_at=None) | Q(raised_at__gt=now - RECENT)).exists():
                raise_alarm(AlarmKind.OVERRIDE_RATE, str(shift), agent=agent, thread=None, now=now)
