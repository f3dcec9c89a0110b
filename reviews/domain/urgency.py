"""What orders the queue. In each scale the lowest number comes first, so one ascending index serves."""

from datetime import datetime, timedelta
from enum import IntEnum

NEARLY_DUE = timedelta(hours=1)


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


def band_at(now: datetime, *, due_at: datetime) -> Band:
    if due_at <= now:
        return Band.OVERDUE
    return Band.NEARLY_DUE if due_at <= now + NEARLY_DUE else Band.LATER
