"""Keeping the dashboards' figures up to date: each day that has changed is counted afresh."""

from datetime import date, datetime

from django.db import transaction
from django.db.models.functions import TruncDate

from ..models import DAYS_KEPT, DayFigures, Decision, Uncounted, prepared
from ..queries.counting import count_day, decided_on
from ..queries.days import last_days
from ..queries.paging import COUNT_CAP, capped_count

_BATCH = 20_000
_CONTENT = [field.attname for field in DayFigures._meta.concrete_fields if not field.primary_key]


def recount(*, now: datetime) -> None:
    while Uncounted.objects.exists():
        with transaction.atomic():
            prepared.run("SELECT pg_advisory_xact_lock(hashtext('merehaven'), 2)", [])
            # The marks first: what they mark has committed, so the counting sees it.
            marks, days = _changed(_BATCH, now)
            for day in days:
                _store(day)
            Uncounted.objects.filter(pk__in=marks).delete()
            DayFigures.objects.filter(day__lt=last_days(DAYS_KEPT, now)[0]).delete()
        if len(marks) < _BATCH:
            return


def recount_if_quick(*, now: datetime) -> None:
    """Before a dashboard. A busy day is left to the scheduler, so its figures may be some seconds old."""
    marks, days = _changed(COUNT_CAP, now)
    if 0 < len(marks) < COUNT_CAP and sum(capped_count(decided_on(day)) for day in days) <= COUNT_CAP:
        recount(now=now)


def _changed(most: int, now: datetime) -> tuple[list[int], list[date]]:
    marked = dict(Uncounted.objects.order_by("pk").values_list("pk", "review")[:most])
    decisions = Decision.objects.filter(review__in=set(marked.values()))
    days = decisions.values_list(TruncDate("decided_at"), flat=True).distinct() if marked else ()
    first = last_days(DAYS_KEPT, now)[0]
    return list(marked), [day for day in days if day >= first]


def _store(day: date) -> None:
    """Only the rows that differ are written, since a busy day is counted thousands of times."""

    def content(row: DayFigures) -> tuple[object, ...]:
        objections = frozenset(
            (kind, *each) for kind, found in (row.objections or {}).items() for each in found.items()
        )
        return objections, *(getattr(row, name) for name in _CONTENT if name != "objections")

    stored = {content(row): row.pk for row in DayFigures.objects.filter(day=day)}
    new = [row for row in count_day(day) if stored.pop(content(row), None) is None]
    DayFigures.objects.filter(pk__in=stored.values()).delete()
    DayFigures.objects.bulk_create(new, batch_size=500)
