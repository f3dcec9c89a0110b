"""What orders the queue. In each scale the lowest number comes first, so one ascending index serves."""

from datetime import datetime, timedelta
from enum import IntEnum
from typing import Literal

NEARLY_DUE = timedelta(hours=1)
PriorityName = Literal["urgent", "raised", "normal"]


class Band(IntEnum):
    OVERDUE = 0
    NEARLY_DUE = 1
    LATER = 2


class Priority(IntEnum):
    URGENT = 0
    RAISED = 1
    NORMAL = 2


class Risk(IntEnum):
    HIGH = 0
    MEDIUM = 1
    UNRATED = 2
    LOW = 3


def priority_named(name: str | None) -> Priority:
    return Priority[name.upper()] if name else Priority.NORMAL


def risk_named(name: str | None) -> Risk:
    return Risk[name.upper()] if name else Risk.UNRATED


def band_at(now: datetime, *, due_at: datetime) -> Band:
    if due_at <= now:
        return Band.OVERDUE
    return Band.NEARLY_DUE if due_at <= now + NEARLY_DUE else Band.LATER
