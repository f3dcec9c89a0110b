"""The kinds of fault, and one that has fired."""

from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    BEFORE_WRITE = "Worker killed before a write"
    AFTER_WRITE = "Worker killed after a write"
    WORKER = "Worker killed at random"
    RUNNER_BEFORE_WRITE = "Runner killed before a write"
    RUNNER_AFTER_WRITE = "Runner killed after a write"
    RUNNER = "Runner killed at random"
    RESTART = "Worker restarted on purpose"
    WEB = "Web server killed"
    SCHEDULER = "Scheduler killed"
    POSTGRES = "PostgreSQL killed"
    DROPPED = "Message dropped"
    DUPLICATED = "Message duplicated"
    BEFORE_BOOKING = "Bank timed out before booking"
    AFTER_BOOKING = "Bank timed out after booking"
    READBACK = "Bank timed out on readback"
    BEFORE_ACTING = "Stock tool timed out before acting"
    AFTER_ACTING = "Stock tool timed out after acting"


AROUND_WRITES = (Kind.BEFORE_WRITE, Kind.AFTER_WRITE, Kind.RUNNER_BEFORE_WRITE, Kind.RUNNER_AFTER_WRITE)


@dataclass(frozen=True)
class Fault:
    kind: Kind
    at: float
    thread: str = ""
    """Empty if it struck a whole process."""
    back_at: float = 0
    """When that process was serving again."""
    reference: str = ""
    """Set if it struck only one call of the stock tool."""
