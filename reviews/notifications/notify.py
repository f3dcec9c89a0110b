"""Notifying people. Every text is in our own words: none may quote an agent or a customer.

`notify_in_app` stays in the app, `notify_and_email` also emails the people, and `announce` also sends to addresses.
"""

from collections.abc import Collection, Iterable
from datetime import datetime
from functools import partial
from uuid import UUID

from django.conf import settings

from ..core import background
from ..core.responsibility import teams_of_thread
from ..models import Address, Dispatch, Notification, Person, Review, ReviewStatus, SecondLook, Thread
from ..models.notification import Topic
from .events import TOPICS, Event

About = Review | Thread | SecondLook | str
"""What a notification links to: one of these, or a path."""


def notify_in_app(person_id: UUID, text: str, *, review: Review, topic: Topic = Topic.NEWS, now: datetime) -> None:
    """Tell one person about a review, in the app only."""
    path = review.get_absolute_url()
    Notification.objects.create(person_id=person_id, text=text, path=path, topic=topic, created_at=now)


def notify_of_news(people: Iterable[Person], text: str, *, path: str, now: datetime) -> None:
    """Give people some news that is about no review, in the app only."""
    _notify_each(people, text, path, Topic.NEWS, now)


def notify_and_email(people: Iterable[Person], event: Event, text: str, *, path: str, now: datetime) -> None:
    """Give people some news in the app, and by email to the `email` that each object holds, even an old one."""
    for person in _notify_each(people, text, path, Topic.NEWS, now):
        message = Dispatch(person=person, email=person.email, event=event, text=text, path=path, created_at=now)
        queue_message(message, now=now)


def announce(
    event: Event,
    text: str,
    *,
    about: About,
    part: str = "",
    people: Iterable[Person] = (),
    team_ids: Collection[UUID] = (),
    now: datetime,
) -> None:
    """Send an event to these people, in the app and by email, and to each address that wants it.

    `part` names one of several things on the page that it is about, so that each is cleared by itself.
    `team_ids` says which teams it concerns, where `about` is only a path.
    """
    addresses = _addresses_for(event, about, team_ids)
    ids = {}
    if not isinstance(about, str):
        named = about.decision.review if isinstance(about, SecondLook) else about
        ids = {type(named).__name__.lower(): str(named.pk), "agent": str(named.agent_id)}
    to_email = _notify_each(people, text, _path(about, part), TOPICS.get(event, Topic.WORK), now)
    message = partial(Dispatch, event=event, text=text, path=_path(about), ids=ids, created_at=now)
    for address in addresses:
        queue_message(message(address=address), now=now)
    for person in to_email:
        queue_message(message(person=person), now=now)


def tell_service(event: Event, text: str, *, thread: Thread, now: datetime) -> None:
    """Send an event of a request to the webhooks of the service that made it. It never carries the answer."""
    addresses = Address.objects.filter(is_active=True, service=thread.started_by_id, events__contains=[event.value])
    for address in addresses:
        ids = {"request": str(thread.request.pk), "thread": str(thread.pk), "agent": str(thread.agent_id)}
        message = Dispatch(address=address, event=event, text=text, path=_path(thread), ids=ids, created_at=now)
        queue_message(message, now=now)


def _notify_each(people: Iterable[Person], text: str, path: str, topic: Topic, now: datetime) -> list[Person]:
    """Notify each person in the app. Returns those who can be emailed too."""
    people = list(people)
    for person in people:
        Notification.objects.create(person=person, text=text, path=path, topic=topic, created_at=now)
    return [person for person in people if person.email and settings.MEREHAVEN_SENDS_EMAIL]


def _addresses_for(event: Event, about: About, team_ids: Collection[UUID]) -> list[Address]:
    """The addresses that want the event. One that is limited to a team hears only of that team's work."""
    addresses = list(Address.objects.filter(is_active=True, service=None, events__contains=[event.value]))
    if not (team_ids or isinstance(about, str)) and any(address.team_id for address in addresses):
        team_ids = teams_of_thread(about) if isinstance(about, Thread) else {about.team_id}
    if not team_ids:
        return addresses
    return [address for address in addresses if address.team_id is None or address.team_id in team_ids]


def queue_message(dispatch: Dispatch, *, now: datetime) -> None:
    dispatch.attempts = 0
    dispatch.send_at = now
    dispatch.save()
    background.enqueue(background.SEND, dispatch.pk)


def dismiss(*, up_to: int, down_to: int = 0, by: Person, now: datetime) -> None:
    """Clear a person's notifications with ids in this range."""
    by.notifications.filter(read_at=None, pk__gte=down_to, pk__lte=up_to).update(read_at=now)


def clear_notifications(about: Review | Thread | str, *, part: str = "", now: datetime) -> None:
    """Clear the notifications that called people to this, now that it has been dealt with or has moved.

    News of a person's own work stays. So does an escalation that still stands, so pass the review as changed.
    """
    rows = Notification.objects.filter(path=_path(about, part), read_at=None).exclude(topic=Topic.NEWS)
    if isinstance(about, Review) and about.status == ReviewStatus.OPEN and about.escalated_at:
        rows = rows.exclude(topic=Topic.ESCALATION, person__in=about.team.members.all())
    rows.update(read_at=now)


def _path(about: About, part: str = "") -> str:
    path = about if isinstance(about, str) else about.get_absolute_url()
    return f"{path}#{part}" if part else path
