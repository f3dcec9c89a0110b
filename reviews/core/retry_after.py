"""Reading HTTP's `Retry-After`."""

from datetime import UTC, datetime
from email.utils import parsedate_to_datetime


def seconds_asked_for(header: str, *, now: datetime) -> float:
    """How long the header asks to wait, given as seconds or as a date. Zero or less if it asks for nothing."""
    given = header.strip()
    if given.isascii() and given.isdecimal():
        return float(given)
    try:
        moment = parsedate_to_datetime(given)
    except ValueError:
        return 0
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - now).total_seconds()
