"""How the bank's services fail, and how patient their callers are."""

from collections.abc import Callable
from typing import TypeVar

from reviews import gate

from .. import logs
from .outages import Unavailable as Unavailable
from .outages import is_faulty as is_faulty
from .outages import reach as reach

T = TypeVar("T")
READBACK_WAITS = (0.05, 0.15)


class Declined(gate.Declined):
    """The bank refused, and nothing moved."""


class NotTheirs(Declined):
    """The account is not this customer's. It says no more, so that nobody learns which accounts exist."""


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
