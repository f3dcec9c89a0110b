"""How the bank's services fail, and how patient their callers are."""

from collections.abc import Callable
from typing import TypeVar

from django.db.models import F

from reviews import gate

from .. import logs
from .models import Outage

T = TypeVar("T")
READBACK_WAITS = (0.05, 0.15)


class Unavailable(TimeoutError):
    """The service did not answer."""


class Declined(gate.Declined):
    """The bank refused, and nothing moved."""


class NotTheirs(Declined):
    """The account is not this customer's. It says no more, so that nobody learns which accounts exist."""


def is_faulty(service: str, customer_id: str) -> bool:
    outages = Outage.objects.filter(customer=customer_id, service=service, failures_left__gt=0)
    return bool(outages.update(failures_left=F("failures_left") - 1))


def reach(service: str, customer_id: str) -> None:
    if is_faulty(service, customer_id):
        raise Unavailable(service)


def twice(read: Callable[[], T]) -> T:
    try:
        return read()
    except Unavailable:
        return read()


def or_none(read: Callable[[], T]) -> T | None:
    try:
        return twice(read)
    except Unavailable as error:
        logs.warn(f"The bank’s {error} service failed twice.")
        return None
