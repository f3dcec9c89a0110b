"""Showing that the checks can fail: the same faults again, with one safeguard taken out of the product."""

from collections.abc import Sequence

from .books import read_books
from .checks import OVERLAPPED, PAID_TWICE, STRAYED, check
from .client import Client
from .faults import Kind
from .phases.races import race
from .phases.writes import Moment, kill_at
from .shared_files import Orders, Safeguard
from .stock_checks import CALLED_TWICE
from .tally import Stage
from .verdicts import Control

_MOST_RACES = 3


def without_the_lease(client: Client) -> list[Control]:
    """Race deliveries with no lease. A race can be won cleanly by chance, so it may take more than one."""
    known = {invariant: _breaches(invariant, client) for invariant in (STRAYED, OVERLAPPED)}
    for _ in range(_MOST_RACES):
        race(client, removed=Safeguard.LEASE)
        found = {invariant: _breaches(invariant, client) - known[invariant] for invariant in known}
        if all(found.values()):
            break
    return [Control(Safeguard.LEASE, invariant, sorted(breaches)) for invariant, breaches in found.items()]


def without_the_key(client: Client, moments: Sequence[Moment]) -> Control:
    known = _breaches(PAID_TWICE, client)
    with client.site.files.with_orders(Orders(removed=Safeguard.KEY)):
        kill_at(after_booking(moments), client)
    return Control(Safeguard.KEY, PAID_TWICE, sorted(_breaches(PAID_TWICE, client) - known))


def without_the_record(client: Client, moments: Sequence[Moment]) -> Control:
    known = _breaches(CALLED_TWICE, client)
    with client.site.files.with_orders(Orders(removed=Safeguard.RECORD)):
        kill_at(after_acting(moments), client)
    return Control(Safeguard.RECORD, CALLED_TWICE, sorted(_breaches(CALLED_TWICE, client) - known))


def after_acting(moments: Sequence[Moment]) -> list[Moment]:
    """The first moment to kill a runner when the stock tool has acted, and no checkpoint says so."""
    return [each for each in moments if each.what == Stage.ACTED and each.kind is Kind.RUNNER_AFTER_WRITE][:1]


def after_booking(moments: Sequence[Moment]) -> list[Moment]:
    """The first moment when the bank has paid, and no checkpoint says so."""
    return [moment for moment in moments if moment.what == "bank’s commit" and moment.is_after][:1]


def _breaches(invariant: str, client: Client) -> set[str]:
    return set(check(client.record, read_books(client.site.database, client.site.files))[invariant])
