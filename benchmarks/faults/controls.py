"""Showing that the checks can fail: the same faults again, with one safeguard taken out of the product."""

from collections.abc import Sequence
from dataclasses import dataclass

from .books import read_books
from .checks import PAID_TWICE, STRAYED, check
from .clerk import Clerk
from .races import race
from .stock_checks import CALLED_TWICE
from .switchboard import Orders, Safeguard
from .tally import Stage
from .writes import Moment, kill_at

_MOST_RACES = 3


@dataclass(frozen=True)
class Control:
    removed: Safeguard
    invariant: str
    """The one that must break. A breach of any other does not count."""
    breaches: Sequence[str]


def without_the_lock(clerk: Clerk) -> Control:
    """A race can be won cleanly by chance, so it may take more than one."""
    known = _breaches(STRAYED, clerk)
    for _ in range(_MOST_RACES):
        race(clerk, removed=Safeguard.LOCK)
        if found := _breaches(STRAYED, clerk) - known:
            break
    return Control(Safeguard.LOCK, STRAYED, sorted(found))


def without_the_key(clerk: Clerk, moments: Sequence[Moment]) -> Control:
    known = _breaches(PAID_TWICE, clerk)
    with clerk.site.board.ordering(Orders(removed=Safeguard.KEY)):
        kill_at(after_booking(moments), clerk)
    return Control(Safeguard.KEY, PAID_TWICE, sorted(_breaches(PAID_TWICE, clerk) - known))


def without_the_record(clerk: Clerk, moments: Sequence[Moment]) -> Control:
    known = _breaches(CALLED_TWICE, clerk)
    with clerk.site.board.ordering(Orders(removed=Safeguard.RECORD)):
        kill_at(after_acting(moments), clerk)
    return Control(Safeguard.RECORD, CALLED_TWICE, sorted(_breaches(CALLED_TWICE, clerk) - known))


def after_acting(moments: Sequence[Moment]) -> list[Moment]:
    """When the stock tool has acted, and no checkpoint says so."""
    return [moment for moment in moments if moment.what == Stage.ACTED and moment.is_after][:1]


def after_booking(moments: Sequence[Moment]) -> list[Moment]:
    """When the bank has paid, and no checkpoint says so."""
    return [moment for moment in moments if moment.what == "bank’s commit" and moment.is_after][:1]


def _breaches(invariant: str, clerk: Clerk) -> set[str]:
    return set(check(clerk.record, read_books(clerk.site.database, clerk.site.board))[invariant])
