"""Planning an absence, and starting and ending it on its dates."""

import logging
from datetime import date, datetime, timedelta
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import QuerySet

from ..core.access import colleagues_of, get_visible, require
from ..core.days import midnight_of
from ..core.locks import lock_person
from ..core.receipts import Actor, append
from ..domain.errors import Conflict, Invalid
from ..domain.roles import MANAGERS
from ..models import Absence, AbsenceStatus, ActorType, Person, ReceiptKind, Team
from ..notifications.notify import notify_of_news
from ..queue.manage_work import lock_work_of, return_work
from .queries.absences import absences_for, dates_in_words, overlapping
from .stand_in import pass_to_stand_in
from .team_days import DAY, today_in

_FURTHEST_AHEAD = timedelta(days=730)
_LOOK_AGAIN = timedelta(minutes=15)
_BATCH = 100

logger = logging.getLogger(__name__)


def plan_absence(
    *, person_id: UUID, first_day: date, last_day: date, stand_in_id: UUID | None, by: Person, now: datetime
) -> Absence:
    """Plan whole days away, in the time zone of the person's team. One that includes today starts at once."""
    require(by, MANAGERS)
    person = get_visible(colleagues_of(by), person_id)
    stand_in = get_visible(colleagues_of(by), stand_in_id) if stand_in_id else None
    teams = [team for team in person.own_teams if team.pk in by.team_ids]
    if not teams:
        raise Invalid.at("person", f"{person} is in no team, so there is no work to be away from.")
    _check_dates(first_day, last_day, today=today_in(teams[0], now))
    zone = teams[0].calendar.zone
    absence = Absence(
        person=person,
        stand_in=stand_in,
        planned_by=by,
        team_ids=[team.pk for team in teams],
        first_day=first_day,
        last_day=last_day,
        time_zone=zone.key,
        changes_at=midnight_of(first_day, zone),
    )
    with transaction.atomic():
        _lock_people(absence)
        if other := overlapping(absence, of=person).first():
            raise Invalid.at("first_day", f"{person} is already away {dates_in_words(other)}. Cancel that first.")
        if stand_in:
            _check_stand_in(absence, stand_in, teams)
        absence.save(force_insert=True)
        _record(absence, f"Planned an absence for {person}", "absence_planned", by=by, now=now)
        _tell(absence, f"{by} has planned an absence for {person} {dates_in_words(absence)}.", but=by, now=now)
        if midnight_of(first_day, zone) <= now:
            _start(absence, by=by, now=now)
    return absence


def _check_dates(first_day: date, last_day: date, *, today: date) -> None:
    if first_day < today:
        raise Invalid.at("first_day", "That day has passed. Choose today or a later one.")
    if last_day < first_day:
        raise Invalid.at("last_day", "It is before the first day. For a single day, give the same date twice.")
    if last_day > today + _FURTHEST_AHEAD:
        raise Invalid.at("last_day", "Choose a day within the next two years.")


def _check_stand_in(absence: Absence, stand_in: Person, teams: list[Team]) -> None:
    if stand_in == absence.person:
        raise Invalid.at("stand_in", "Nobody can stand in for themselves. Choose a colleague, or nobody.")
    if not any(team.pk in stand_in.team_ids for team in teams):
        raise Invalid.at("stand_in", f"{stand_in} shares none of your teams with {absence.person}.")
    if other := overlapping(absence, of=stand_in).first():
        raise Invalid.at("stand_in", f"{stand_in} is away {dates_in_words(other)}. Choose someone else.")


def cancel_absence(*, absence_id: UUID, by: Person, now: datetime) -> Absence:
    """Cancel an absence that is planned, or end one that is under way."""
    absence = get_visible(absences_for(by), absence_id)
    with transaction.atomic():
        _lock_people(absence)
        absence.refresh_from_db(fields=["status"])
        if absence.status == AbsenceStatus.UNDER_WAY:
            _end(absence, by=by, now=now)
        elif absence.status == AbsenceStatus.PLANNED:
            _set_status(absence, AbsenceStatus.CANCELLED)
            _record(absence, f"Cancelled an absence for {absence.person}", "absence_cancelled", by=by, now=now)
            text = f"{by} has cancelled the absence of {absence.person} {dates_in_words(absence)}."
            _tell(absence, text, but=by, now=now)
        else:
            raise Conflict(f"That absence of {absence.person} has already ended, or been cancelled.")
    return absence


def due_absences(now: datetime) -> QuerySet[Absence]:
    return Absence.objects.filter(changes_at__lte=now)


def change_due_absences(*, now: datetime) -> None:
    """Start and end the absences whose time has come. One that fails is put off, so that the others go on."""
    for absence in due_absences(now).order_by("first_day")[:_BATCH]:
        try:
            _change(absence, now)
        except (OperationalError, InterfaceError):
            raise
        except Exception:
            logger.exception("Absence %s could not be started or ended.", absence.pk)
            due_absences(now).filter(pk=absence.pk).update(changes_at=now + _LOOK_AGAIN)


def _change(absence: Absence, now: datetime) -> None:
    with transaction.atomic():
        _lock_people(absence)
        absence.refresh_from_db(fields=["status", "changes_at"])
        if absence.changes_at is None or absence.changes_at > now:
            return  # Another scheduler, or a manager, came first.
        if absence.status == AbsenceStatus.UNDER_WAY:
            _end(absence, by=ActorType.SYSTEM, now=now)
        elif now < _ends_at(absence):
            _start(absence, by=ActorType.SYSTEM, now=now)
        else:
            _set_status(absence, AbsenceStatus.ENDED)
            summary = f"An absence of {absence.person} was over before it could be started"
            _record(absence, summary, "absence_missed", by=ActorType.SYSTEM, now=now)


def _start(absence: Absence, *, by: Actor, now: datetime) -> None:
    person = absence.person
    for earlier in person.absences.filter(status=AbsenceStatus.UNDER_WAY):  # Yesterday's, if the sweeper is behind.
        _end(earlier, by=ActorType.SYSTEM, now=now)
    _set_status(absence, AbsenceStatus.UNDER_WAY, changes_at=_ends_at(absence))
    _set_away(person, is_away=True)
    _record(absence, f"{person} is away, as planned", "absence_started", by=by, now=now)
    lock_work_of([person], now=now)  # All at once, to keep to the order of locks.
    pass_to_stand_in(absence, now=now)
    return_work([person], by=by, now=now)


def _end(absence: Absence, *, by: Actor, now: datetime) -> None:
    _set_status(absence, AbsenceStatus.ENDED)
    _set_away(absence.person, is_away=False)
    _record(absence, f"{absence.person} is back", "absence_ended", by=by, now=now)


def _ends_at(absence: Absence) -> datetime:
    return midnight_of(absence.last_day + DAY, ZoneInfo(absence.time_zone))


def _lock_people(absence: Absence) -> None:
    """Lock the person and the stand-in, and read both afresh. It goes by id, as two may stand in for each other."""
    ids = sorted(each for each in (absence.person_id, absence.stand_in_id) if each)
    locked = {person_id: lock_person(person_id) for person_id in ids}
    absence.person = locked[absence.person_id]
    if absence.stand_in_id:
        absence.stand_in = locked[absence.stand_in_id]


def _set_status(absence: Absence, status: AbsenceStatus, *, changes_at: datetime | None = None) -> None:
    absence.status = status
    absence.changes_at = changes_at
    absence.save(update_fields=["status", "changes_at"])


def _set_away(person: Person, *, is_away: bool) -> None:
    person.is_away = is_away
    person.save(update_fields=["is_away"])


def _record(absence: Absence, summary: str, change: str, *, by: Actor, now: datetime) -> None:
    details = {
        "change": change,
        "absence": absence.pk,
        "person": absence.person_id,
        "stand_in": absence.stand_in_id,
        "first_day": absence.first_day.isoformat(),
        "last_day": absence.last_day.isoformat(),
        "time_zone": absence.time_zone,
    }
    append(ReceiptKind.ACCESS, summary, details, by=by, at=now)


def _tell(absence: Absence, text: str, *, but: Person, now: datetime) -> None:
    """Notify the person and the stand-in, unless it is their own doing."""
    if absence.stand_in:
        text += f" The stand-in {'was' if absence.status == AbsenceStatus.CANCELLED else 'is'} {absence.stand_in}."
    people = [each for each in (absence.person, absence.stand_in) if each and each != but]
    notify_of_news(people, text, path="/queue/", now=now)
