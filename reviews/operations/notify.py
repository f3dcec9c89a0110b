"""Telling people about their work."""

from datetime import datetime
from uuid import UUID

from ..models import Notification, Person, Review


def notify(person_id: UUID, text: str, *, review: Review | None, now: datetime) -> None:
    Notification.objects.create(person_id=person_id, text=text, review=review, created_at=now)


def dismiss(*, up_to: int, by: Person, now: datetime) -> None:
    by.notifications.filter(read_at=None, pk__lte=up_to).update(read_at=now)
