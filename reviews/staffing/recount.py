"""Keeping the staffing figures up to date, so that no page has to read the reviews themselves.

A day is counted again and again until it is over and all of its reviews have closed. A day that has never been counted
is due like any other, so reviews from before an upgrade need no step of their own.
"""

import hashlib
from collections.abc import Sequence
from datetime import date, datetime, timedelta

from django.db import transaction

from ..core.locks import AdvisoryLock, take_advisory_lock
from ..models import DAYS_KEPT, CountedDay, Decision, Review, ReviewStatus, StaffingDay, StaffingTotal, Team
from .queries.counting import count_day
from .queries.totals import count_totals
from .team_days import span_of, today_in

_LATE_COMMITS = timedelta(minutes=10)
"""How long after its end a day is still treated as today, for the sake of transactions that were under way."""
_PAST_DAYS_EVERY = timedelta(minutes=15)


def recount_staffing(*, now: datetime) -> None:
    teams = list(Team.objects.order_by("pk"))
    if not teams:
        return
    days = _days_kept(teams, now)
    calendars = _digest_of_calendars(teams)
    counted = CountedDay.objects.in_bulk()
    for day in days:
        if _is_due(counted.get(day), teams, calendars, now):
            _store_day(day, teams, calendars, now)
    with transaction.atomic():
        take_advisory_lock(AdvisoryLock.COUNTING)
        CountedDay.objects.exclude(day__in=days).delete()
        StaffingDay.objects.exclude(day__in=days).delete()
        totals = [total for team in teams for total in count_totals(team, now)]
        StaffingTotal.objects.all().delete()
        StaffingTotal.objects.bulk_create(totals, batch_size=500)


def _days_kept(teams: Sequence[Team], now: datetime) -> list[date]:
    latest = max(today_in(team, now) for team in teams)
    return [latest - timedelta(days=back) for back in range(DAYS_KEPT)]


def _digest_of_calendars(teams: Sequence[Team]) -> str:
    """A text that changes when a team's time zone or working time does, since every day must then be counted again."""
    described = [
        (team.pk, team.calendar.zone.key, sorted(team.days), team.opens, team.closes, team.region, team.closed_on)
        for team in teams
    ]
    return hashlib.sha256(repr(described).encode()).hexdigest()


def _is_due(counted: CountedDay | None, teams: Sequence[Team], calendars: str, now: datetime) -> bool:
    if counted is None or counted.calendars != calendars:
        return True
    if counted.counted_at > now:  # The clock has been set back, so more may yet happen on that day.
        return True
    if counted.is_settled:
        return False
    _, end = _span_for_all(counted.day, teams)
    return counted.counted_at < end + _LATE_COMMITS or counted.counted_at <= now - _PAST_DAYS_EVERY


def _store_day(day: date, teams: Sequence[Team], calendars: str, now: datetime) -> None:
    with transaction.atomic():
        take_advisory_lock(AdvisoryLock.COUNTING)
        # Asked before the count, or a review that moved and closed in between would be missed for good.
        is_settled = _is_settled(day, teams, now)
        rows = [row for team in teams for row in count_day(team, day)]
        StaffingDay.objects.filter(day=day).delete()
        StaffingDay.objects.bulk_create(rows, batch_size=500)
        CountedDay(day=day, calendars=calendars, counted_at=now, is_settled=is_settled).save()


def _is_settled(day: date, teams: Sequence[Team], now: datetime) -> bool:
    """Whether the day's figures are final. An open review can still move, and takes its figures to its new team."""
    span = _span_for_all(day, teams)
    if now < span[1] + _LATE_COMMITS:
        return False
    arrived = Review.objects.filter(status=ReviewStatus.OPEN, created_at__range=span)
    approved_once = Decision.objects.filter(review__status=ReviewStatus.OPEN, decided_at__range=span)
    return not (arrived.exists() or approved_once.exists())


def _span_for_all(day: date, teams: Sequence[Team]) -> tuple[datetime, datetime]:
    """From when the day begins for the first team until it ends for the last."""
    spans = [span_of(day, team.calendar.zone) for team in teams]
    return min(start for start, _ in spans), max(end for _, end in spans)
