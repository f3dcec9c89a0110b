"""Keeping the dashboards' figures up to date: each day that has changed is counted afresh."""

import json
import logging
from collections.abc import Sequence
from datetime import date, datetime

from django.db import transaction
from django.db.models.functions import TruncDate

from ..core.days import last_days, midnight_of
from ..core.locks import AdvisoryLock, take_advisory_lock, try_advisory_lock
from ..core.paging import COUNT_CAP, capped_count
from ..models import DAYS_KEPT, DayFigures, Decision, Uncounted
from .queries.counting import count_day, decided_on

_BATCH = 20_000
_CONTENT = [field.attname for field in DayFigures._meta.concrete_fields if not field.primary_key]
logger = logging.getLogger(__name__)


def recount(*, now: datetime) -> None:
    while Uncounted.objects.exists():
        with transaction.atomic():
            take_advisory_lock(AdvisoryLock.COUNTING)
            marks, days = _changed(_BATCH, now)
            _settle(marks, days, now)
        if len(marks) < _BATCH:
            return


def recount_if_quick(*, now: datetime) -> None:
    """Count the changed days if that is quick, since a dashboard must not wait or fail. The scheduler does the rest."""
    marks, days = _changed(COUNT_CAP, now)
    if 0 < len(marks) < COUNT_CAP and sum(capped_count(decided_on(day)) for day in days) <= COUNT_CAP:
        try:
            with transaction.atomic():
                if try_advisory_lock(AdvisoryLock.COUNTING):
                    _settle(marks, days, now)
        except Exception:
            logger.exception("The figures could not be counted.")


def recount_all(*, now: datetime) -> None:
    """Count every day afresh, because days begin at another hour once the time zone has been changed."""
    first = last_days(DAYS_KEPT, now)[0]
    decisions = Decision.objects.filter(decided_at__gte=midnight_of(first))
    decided = decisions.values_list(TruncDate("decided_at"), flat=True)
    for day in sorted({*decided.distinct(), *DayFigures.objects.values_list("day", flat=True).distinct()}):
        with transaction.atomic():
            take_advisory_lock(AdvisoryLock.COUNTING)
            _store(day)


def _settle(marks: Sequence[int], days: Sequence[date], now: datetime) -> None:
    """Count these days, and delete the marks. Those were read first, so the counting sees what they mark."""
    for day in days:
        _store(day)
    Uncounted.objects.filter(pk__in=marks).delete()
    DayFigures.objects.filter(day__lt=last_days(DAYS_KEPT, now)[0]).delete()


def _changed(most: int, now: datetime) -> tuple[list[int], list[date]]:
    marked = dict(Uncounted.objects.order_by("pk").values_list("pk", "review")[:most])
    decisions = Decision.objects.filter(review__in=set(marked.values()))
    days = decisions.values_list(TruncDate("decided_at"), flat=True).distinct() if marked else ()
    first = last_days(DAYS_KEPT, now)[0]
    return list(marked), [day for day in days if day >= first]


def _store(day: date) -> None:
    """Count a day and write only the rows that differ, since a busy day is counted thousands of times."""

    def content(row: DayFigures) -> str:
        return json.dumps([getattr(row, name) for name in _CONTENT], sort_keys=True, default=str)

    stored = {content(row): row.pk for row in DayFigures.objects.filter(day=day)}
    new = [row for row in count_day(day) if stored.pop(content(row), None) is None]
    DayFigures.objects.filter(pk__in=stored.values()).delete()
    DayFigures.objects.bulk_create(new, batch_size=500)
