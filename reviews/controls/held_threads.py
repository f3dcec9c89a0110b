"""Waking the threads that a stop or a stage was holding."""

from datetime import datetime

from ..models import Agent, Thread


def wake_held_threads(agent: Agent | None, *, now: datetime) -> None:
    """With the controls locked for a change: have the sweeper wake what they held."""
    held = Thread.objects.exclude(held_by="")
    (held.filter(agent=agent) if agent else held).update(held_by="", wake_at=now)
