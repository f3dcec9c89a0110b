"""A team's own days, which can be 23 or 25 hours long."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from ..core.days import midnight_of
from ..models import Team

DAY = timedelta(days=1)
_QUARTER = timedelta(minutes=15)


def today_in(team: Team, now: datetime) -> date:
    return now.astimezone(team.calendar.zone).date()


def span_of(day: date, zone: ZoneInfo) -> tuple[datetime, datetime]:
    """When the day begins and when the next does. They are in UTC, in which subtracting gives the time that passed."""
    return midnight_of(day, zone).astimezone(UTC), midnight_of(day + DAY, zone).astimezone(UTC)


def hour_lengths(day: date, zone: ZoneInfo) -> list[float]:
    """How many real hours each hour on the clock lasted: 1, but 0 for one that was skipped and 2 if it was repeated."""
    moment, end = span_of(day, zone)
    if end - moment == DAY:
        return [1.0] * 24
    lengths = [0.0] * 24
    while moment < end:  # By quarters, since some clocks change by half an hour.
        lengths[moment.astimezone(zone).hour] += 0.25
        moment += _QUARTER
    return lengths
