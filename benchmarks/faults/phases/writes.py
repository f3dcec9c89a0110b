"""Killing the worker before and after each write of each delivery."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from itertools import cycle
from uuid import uuid4

from ..stack import eventually
from .clerk import Clerk
from .faults import Fault, Kind
from .invoices import STOCK_AGENTS, Invoice, Invoices
from .payments import CUSTOMERS, Payment
from .record import Errand, Script
from .scripts import DIALOGUES
from .switchboard import Wire

AGENTS = (*(dialogue.agent for dialogue in DIALOGUES), "payments", *STOCK_AGENTS)

# Enough that the worker is killed again and again while earlier threads wait for the sweeper.
_AT_ONCE = 40
_customers = cycle(CUSTOMERS)


@dataclass(frozen=True)
class Moment:
    agent: str
    turn: int
    write: int
    is_after: bool
    what: str
    nth: int
    """How many writes of the same kind come before it."""


def script_for(agent: str, clerk: Clerk) -> Script:
    if agent == "payments":  # Each has an account to itself: a change of balance would send it back for review.
        return Payment(next(_customers), Decimal("40.00"), "approve", clerk.site.database.is_booked)
    if agent in STOCK_AGENTS:
        return Invoices(agent, [Invoice("approve"), Invoice("reject"), Invoice("edit")])
    return next(dialogue for dialogue in DIALOGUES if dialogue.agent == agent)


def survey(clerk: Clerk) -> list[Moment]:
    """Play each graph with no fault, and list what its deliveries really write."""
    board, moments = clerk.site.board, list[Moment]()

    @contextmanager
    def listening(errand: Errand, turn: int) -> Iterator[None]:
        board.arm(wire := Wire(uuid4().hex, errand.thread))
        yield
        errand.work[-1].done.wait(clerk.patience)
        time.sleep(0.1)  # A write may follow the one that brings the thread to rest.
        board.arm(None)
        writes = board.lines(f"{wire.name}.writes")
        for write, what in enumerate(writes):
            nth = writes[:write].count(what)
            moments.extend(Moment(errand.script.agent, turn, write, is_after, what, nth) for is_after in (False, True))

    for errand in [clerk.start(script_for(agent, clerk)) for agent in AGENTS]:
        clerk.finish(errand, listening)
    return moments


def kill_at(moments: Sequence[Moment], clerk: Clerk) -> list[Moment]:
    """Returns those at which a worker really died. A thread is struck once in each of its deliveries."""
    trials: dict[tuple[str, int, bool], dict[int, Moment]] = defaultdict(dict)
    for moment in moments:
        trials[moment.agent, moment.write, moment.is_after][moment.turn] = moment
    errands = [clerk.start(script_for(agent, clerk)) for agent, _, _ in trials]
    for errand in errands:
        errand.work[0].done.wait(clerk.patience)
    plans = {errand.thread: plan for errand, plan in zip(errands, trials.values(), strict=True)}
    one_at_a_time, struck = threading.Lock(), []

    @contextmanager
    def striking(errand: Errand, turn: int) -> Iterator[None]:
        with one_at_a_time:
            if (moment := plans[errand.thread].get(turn)) is None:
                yield
                errand.work[-1].done.wait(clerk.patience)
                return
            clerk.site.board.arm(wire := Wire(uuid4().hex, errand.thread, moment.what, moment.nth, moment.is_after))
            yield
            if _await_death(wire, errand, clerk):
                struck.append(moment)
            clerk.site.board.arm(None)

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        list(pool.map(lambda errand: clerk.finish(errand, striking), errands))
    return struck


def _await_death(wire: Wire, errand: Errand, clerk: Clerk) -> bool:
    board, work = clerk.site.board, errand.work[-1]
    while not (tripped := board.get(f"{wire.name}.tripped")):
        # After the last write the thread is at rest, and the worker has yet to die.
        if time.time() > (work.done_at + 5 if work.done_at else work.sent_at + clerk.patience):
            return False
        time.sleep(0.01)
    board.arm(None)
    eventually(lambda: board.get(f"{tripped['pid']}.killed"))
    board.report(Fault(Kind.AFTER_WRITE if wire.is_after else Kind.BEFORE_WRITE, tripped["at"], errand.thread))
    return True
