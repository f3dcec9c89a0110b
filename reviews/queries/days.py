"""Days, in the installation's own time zone."""

from datetime import date, datetime, time, timedelta

from django.utils import timezone


def midnight_of(day: date) -> datetime:
    return datetime.combine(day, time(), timezone.get_default_timezone())


def last_days(count: int, now: datetime) -> list[date]:
    """Oldest first, ending with today."""
    today = timezone.localdate(now)
    return [today - timedelta(days=back) for back in reversed(range(count))]
