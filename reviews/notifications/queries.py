"""Unread notifications, and messages that could not be sent."""

from ..core.access import require
from ..core.paging import capped_count
from ..domain.roles import OVERSEERS
from ..models import Dispatch, Notification, Person

_NOTIFICATIONS_SHOWN = 10


def failing_messages(viewer: Person) -> int:
    require(viewer, OVERSEERS)
    return capped_count(Dispatch.objects.exclude(cause="").exclude(address__is_active=False))


def latest_unread(person: Person) -> list[Notification]:
    return list(person.notifications.filter(read_at=None).order_by("-pk")[:_NOTIFICATIONS_SHOWN])
