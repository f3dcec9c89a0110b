"""Telling people about their work. Every text is in our own words: none may quote an agent or a customer."""

from collections.abc import Iterable
from datetime import datetime
from uuid import UUID

from django.conf import settings
from django.db.models import Q, QuerySet

from ..models import Address, Dispatch, Event, Notification, Person, Review, SecondLook, Thread, prepared
from ..models.compiled import compiled
from . import doorbell


def notify(person_id: UUID, text: str, *, review: Review, now: datetime) -> None:
    """In the app only."""
    Notification.objects.create(person_id=person_id, text=text, path=review.get_absolute_url(), created_at=now)


def announce(
    event: Event,
    text: str,
    *,
    about: Review | Thread | SecondLook | str,
    part: str = "",
    people: Iterable[Person] = (),
    now: datetime,
) -> None:
    """To these people in the app and by email, and to each address that wants the event.

    `about` may be a path. `part` names one of several things on that page, so that each is retired by itself.
    """
    path = _path(about)
    addresses = _wanting(event, None if isinstance(about, str) else about.team_id)
    ids = {}
    if not isinstance(about, str):
        named = about.decision.review if isinstance(about, SecondLook) else about
        ids = {type(named).__name__.lower(): str(named.pk), "agent": str(named.agent_id)}
    recipients: list[dict[str, object]] = [{"address": address} for address in addresses]
    for person in people:
        Notification.objects.create(person=person, text=text, path=_path(about, part), created_at=now)
        if person.email and settings.MEREHAVEN_EMAIL_URL:
            recipients.append({"person": person})
    for recipient in recipients:
        enqueue(Dispatch(event=event, text=text, path=path, ids=ids, created_at=now, **recipient), now=now)


@compiled
def _wanting(event: Event, team_id: UUID | None) -> QuerySet[Address]:
    rows = Address.objects.filter(is_active=True, events__contains=[event.value])
    return rows.filter(Q(team=None) | Q(team=team_id)) if team_id else rows


def enqueue(dispatch: Dispatch, *, now: datetime) -> None:
    dispatch.attempts, dispatch.send_at, dispatch.ring_at = 0, now, now + doorbell.RING_AGAIN
    dispatch.save()
    doorbell.ring(doorbell.SEND, dispatch.pk)


def dismiss(*, up_to: int, by: Person, now: datetime) -> None:
    by.notifications.filter(read_at=None, pk__lte=up_to).update(read_at=now)


def retire(about: Review | Thread | str, *, part: str = "", now: datetime) -> None:
    """What people were told is out of date once it has been dealt with, or has left their team."""
    statement = "UPDATE reviews_notification SET read_at = $1 WHERE path = $2 AND read_at IS NULL"
    prepared.run(statement, [now, _path(about, part)])


def _path(about: Review | Thread | SecondLook | str, part: str = "") -> str:
    return (about if isinstance(about, str) else about.get_absolute_url()) + f"#{part}" * bool(part)
