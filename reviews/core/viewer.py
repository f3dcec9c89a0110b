"""How the person who is being served reads times and numbers.

Django's own current time zone is left alone: daily caps and figures go by it, and must not vary with who is asking.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from zoneinfo import ZoneInfo

from django.conf import settings

from ..domain.amounts import NumberStyle
from ..models import Person

_find_viewer: ContextVar[Callable[[], object]] = ContextVar("viewer", default=lambda: None)


@contextmanager
def showing_to(find_viewer: Callable[[], object]) -> Iterator[None]:
    """`find_viewer` is called only once something is shown, so a request that shows nothing runs no query for it."""
    token = _find_viewer.set(find_viewer)
    try:
        yield
    finally:
        _find_viewer.reset(token)


def _viewer() -> Person | None:
    found = _find_viewer.get()()
    return found if isinstance(found, Person) else None


def number_style() -> NumberStyle:
    person = _viewer()
    return NumberStyle(person.number_style) if person else NumberStyle.POINT


def zone() -> ZoneInfo:
    person = _viewer()
    return ZoneInfo((person and person.time_zone) or settings.TIME_ZONE)


def local(moment: datetime) -> datetime:
    return moment.astimezone(zone())
