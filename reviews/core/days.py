"""Days, in the installation's own time zone."""

from datetime import date, datetime, time, timedelta, tzinfo

from django.utils import timezone


def midnight_of(day: date, zone: tzinfo | None = None) -> datetime:
    """When the day begins, in the given time zone or else in the installation's."""
    return datetime.combine(day, time(), zone or timezone.get_default_timezone())


def last_days(count: int, now: datetime) -> list[date]:
    """The last `count` days, oldest first and ending with today."""
    today = timezone.localdate(now)
    return [today - timedelta(days=back) for back in reversed(range(count))]
