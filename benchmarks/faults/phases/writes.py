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

from ...stack import eventually
from ..client import Client
from ..faults import Fault, Kind
from ..record import Job, Script
from ..scripts.dialogues import DIALOGUES
from ..scripts.invoices import STOCK_AGENTS, Invoice, Invoices
from ..scripts.payments import CUSTOMERS, Payment
from ..shared_files import KillPoint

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


def script_for(agent: str, client: Client) -> Script:
    if agent == "payments":  # Each has an account to itself: a change of balance would send it back for review.
        return Payment(next(_customers), Decimal("40.00"), "approve", client.site.database.is_booked)
    if agent in STOCK_AGENTS:
        return Invoices(agent, [Invoice("approve"), Invoice("reject"), Invoice("edit")])
    return next(dialogue for dialogue in DIALOGUES if dialogue.agent == agent)


def list_moments(client: Client) -> list[Moment]:
    """Play each graph with no fault, and list what its deliveries really write."""
    files = client.site.files
    moments = list[Moment]()

    @contextmanager
    def listening(job: Job, turn: int) -> Iterator[None]:
        files.set_kill_point(point := KillPoint(uuid4().hex, job.thread))
        yield
        job.work[-1].done.wait(client.timeout)
        time.sleep(0.1)  # A write may follow the one that brings the thread to rest.
        files.set_kill_point(None)
        writes = files.lines(f"{point.name}.writes")
        for write, what in enumerate(writes):
            nth = writes[:write].count(what)
            moments.extend(Moment(job.script.agent, turn, write, is_after, what, nth) for is_after in (False, True))

    for job in [client.start(script_for(agent, client)) for agent in AGENTS]:
        client.finish(job, listening)
    return moments


def kill_at(moments: Sequence[Moment], client: Client) -> list[Moment]:
    """Kill the worker at these moments, once in each delivery, and return those at which it really died."""
    trials: dict[tuple[str, int, bool], dict[int, Moment]] = defaultdict(dict)
    for moment in moments:
        trials[moment.agent, moment.write, moment.is_after][moment.turn] = moment
    jobs = [client.start(script_for(agent, client)) for agent, _, _ in trials]
    for job in jobs:
        job.work[0].done.wait(client.timeout)
    plans = {job.thread: plan for job, plan in zip(jobs, trials.values(), strict=True)}
    one_at_a_time = threading.Lock()
    struck = []

    @contextmanager
    def striking(job: Job, turn: int) -> Iterator[None]:
        with one_at_a_time:
            if (moment := plans[job.thread].get(turn)) is None:
                yield
                job.work[-1].done.wait(client.timeout)
                return
            client.site.files.set_kill_point(
                point := KillPoint(uuid4().hex, job.thread, moment.what, moment.nth, moment.is_after)
            )
            yield
            if _await_death(point, job, client):
                struck.append(moment)
            client.site.files.set_kill_point(None)

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        list(pool.map(lambda job: client.finish(job, striking), jobs))
    return struck


def _await_death(point: KillPoint, job: Job, client: Client) -> bool:
    files = client.site.files
    work = job.work[-1]
    while not (reached := files.get(f"{point.name}.reached")):
        # After the last write the thread is at rest, and the worker has yet to die.
        if time.time() > (work.done_at + 5 if work.done_at else work.sent_at + client.timeout):
            return False
        time.sleep(0.01)
    files.set_kill_point(None)
    eventually(lambda: files.get(f"{reached['pid']}.killed"))
    files.report(Fault(Kind.AFTER_WRITE if point.is_after else Kind.BEFORE_WRITE, reached["at"], job.thread))
    return True
