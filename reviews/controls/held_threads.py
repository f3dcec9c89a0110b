"""Waking the threads that a stop or a stage was holding."""

from datetime import datetime

from ..models import Agent
from .queries import held_by_controls


def wake_held_threads(agent: Agent | None, *, now: datetime) -> None:
    """Have the sweeper wake the held threads of one agent, or of all. The caller has locked the controls to change."""
    held = held_by_controls()
    (held.filter(agent=agent) if agent else held).update(held_by="", wake_at=now)
