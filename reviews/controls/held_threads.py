"""Waking the threads that a stop or a stage was holding."""

from datetime import datetime

from ..models import Agent, Thread


def wake_held_threads(agent: Agent | None, *, now: datetime) -> None:
    """Have the sweeper wake the held threads of one agent, or of all. The caller has locked the controls to change."""
    held = Thread.objects.exclude(held_by="")
    (held.filter(agent=agent) if agent else held).update(held_by="", wake_at=now)
