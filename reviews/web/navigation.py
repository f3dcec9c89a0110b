"""The navigation bar at the top of every page, and the notices under it."""

from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from ..accounts.views.sessions import seconds_left
from ..controls.queries import stops
from ..domain.roles import ADMINS, AUDITORS, DECIDERS, MANAGERS, OVERSEERS, STAFF
from ..models import Notification, Person
from ..monitoring.queries.heartbeats import outages
from ..notifications.queries import latest_unread
from ..threads.queries.attention import attention_count

_PLACES = (
    ("Queue", "queue", STAFF),
    ("My decisions", "decisions", DECIDERS),
    ("Console", "console", MANAGERS),
    ("Quality", "quality", STAFF),
    ("Releases", "releases", ADMINS | AUDITORS),  # A manager's bar is full, so theirs is under Console.
    ("Receipts", "receipts", AUDITORS),
    ("Threads", "threads", OVERSEERS),
    ("Needs attention", "attention", OVERSEERS),
    ("Admin", "admin:index", ADMINS),
)
_BELONGS_UNDER = {"/reviews/": "/queue/", "/batches/": "/threads/"}


@dataclass(frozen=True)
class Link:
    text: str
    url: str
    is_current: bool
    count: int = 0


def navigation(request: HttpRequest) -> dict[str, Any]:
    """The context for the top of every page. It holds callables, so a fragment that shows none of it runs no query."""

    def links() -> list[Link]:
        person = request.user
        if not isinstance(person, Person):
            return []
        places = list(_PLACES)
        if settings.MEREHAVEN_SANDBOX:
            places.append(("Sandbox bank", "sandbox-visit", STAFF))
        urls = [(text, name, reverse(name)) for text, name, roles in places if person.role in roles]
        path = next((place for start, place in _BELONGS_UNDER.items() if request.path.startswith(start)), request.path)
        return [
            Link(text, url, path.startswith(url), attention_count(person) if name == "attention" else 0)
            for text, name, url in urls
        ]

    def notifications() -> list[Notification]:
        return latest_unread(request.user) if isinstance(request.user, Person) else []

    return {
        "nav_links": links,
        "notifications": notifications,
        "stops": stops,
        "outages": outages,
        "login_seconds": lambda: seconds_left(request),
        "is_demo": settings.MEREHAVEN_DEMO,
    }
