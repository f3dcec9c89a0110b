"""The absences of a manager's people."""

from django.db.models import Exists, OuterRef, QuerySet

from ...core.access import colleagues_of, require
from ...domain.roles import MANAGERS
from ...models import Absence, AbsenceStatus, Person

NOT_OVER = (AbsenceStatus.PLANNED, AbsenceStatus.UNDER_WAY)


def absences_for(manager: Person) -> QuerySet[Absence]:
    require(manager, MANAGERS)
    return Absence.objects.filter(person__in=colleagues_of(manager)).select_related("person", "stand_in")


def listed_absences(manager: Person, *, are_over: bool) -> QuerySet[Absence]:
    """The coming absences or the past ones, each with whether its stand-in has since planned to be away then too."""
    rows = absences_for(manager)
    rows = rows.exclude(status__in=NOT_OVER) if are_over else rows.filter(status__in=NOT_OVER)
    clashes = Absence.objects.filter(
        person=OuterRef("stand_in"),
        status__in=NOT_OVER,
        first_day__lte=OuterRef("last_day"),
        last_day__gte=OuterRef("first_day"),
    )
    return rows.annotate(is_stand_in_away=Exists(clashes))


def overlapping(absence: Absence, *, of: Person) -> QuerySet[Absence]:
    """That person's absences that share a day with this one, and are not over."""
    rows = of.absences.filter(status__in=NOT_OVER, first_day__lte=absence.last_day, last_day__gte=absence.first_day)
    return rows.order_by("first_day")


def dates_in_words(absence: Absence) -> str:
    first = absence.first_day
    last = absence.last_day
    if first == last:
        return f"on {first.day} {first:%b %Y}"
    return f"from {first.day} {first:%b %Y} to {last.day} {last:%b %Y}"
