"""Killing the worker, and the runners, before and after each write of each delivery.

A process takes seconds to start again. So many threads are each held at a write of their own, and share one kill.
"""

import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import cycle
from uuid import uuid4

from ..client import Client
from ..faults import Fault, Kind
from ..record import Job, Script
from ..scripts.dialogues import DIALOGUES
from ..scripts.invoices import STOCK_AGENTS, Invoice, Invoices
from ..scripts.payments import CUSTOMERS, Payment
from ..shared_files import KillPoint
from ..stints import Role
from ..tally import Stage
from .killing import kill_all, processes_of

AGENTS = (*(dialogue.agent for dialogue in DIALOGUES), "payments", *STOCK_AGENTS)

_AT_ONCE = 48
_PAYMENTS_AT_ONCE = 8
"""The sandbox lets no more run."""
_CLIENTS = 4
_OF_A_RUNNER = ("checkpoint", "task’s writes", "guard’s note", *Stage)
_PARTS = {Role.WORKER: Kind.WORKER, Role.RUNNER: Kind.RUNNER}
_KINDS = {
    (Role.WORKER, False): Kind.BEFORE_WRITE,
    (Role.WORKER, True): Kind.AFTER_WRITE,
    (Role.RUNNER, False): Kind.RUNNER_BEFORE_WRITE,
    (Role.RUNNER, True): Kind.RUNNER_AFTER_WRITE,
}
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
    victim: Role = Role.WORKER

    @property
    def kind(self) -> Kind:
        return _KINDS[self.victim, self.is_after]


def script_for(agent: str, client: Client) -> Script:
    if agent == "payments":  # Each has an account to itself: a change of balance would send it back for review.
        return Payment(next(_customers), Decimal("40.00"), "approve", client.site.database.is_booked)
    if agent in STOCK_AGENTS:
        return Invoices(agent, [Invoice("approve"), Invoice("reject"), Invoice("edit")])
    return next(dialogue for dialogue in DIALOGUES if dialogue.agent == agent)


def list_moments(client: Client) -> list[Moment]:
    """Play each graph with no fault, and list what its deliveries really write."""
    moments = list[Moment]()
    for job in [client.start(script_for(agent, client)) for agent in AGENTS]:
        while client.settle(job):
            turn = len(job.decisions)
            writes = _writes_of_next_delivery(job, client)
            if len(job.decisions) == turn:
                break
            for write, what in enumerate(writes):
                nth = writes[:write].count(what)
                moments += [Moment(job.script.agent, turn, write, is_after, what, nth) for is_after in (False, True)]
    in_a_runner = [each for each in moments if each.what in _OF_A_RUNNER and each.agent != "payments"]
    return moments + [replace(each, victim=Role.RUNNER) for each in in_a_runner]


def _writes_of_next_delivery(job: Job, client: Client) -> list[str]:
    files = client.site.files
    _await_release([job], client)
    files.set_kill_points([point := KillPoint(uuid4().hex, job.thread)])
    client.answer(job)
    job.work[-1].done.wait(client.timeout)
    _await_release([job], client)
    files.set_kill_points([])
    return files.lines(f"{point.name}.writes")


def _await_release(jobs: Sequence[Job], client: Client) -> None:
    """Wait for the threads' leases to be released, which is the last write and follows their coming to rest."""
    give_up_at = time.monotonic() + client.timeout
    while client.site.database.is_leased([job.thread for job in jobs]) and time.monotonic() < give_up_at:
        time.sleep(0.02)


def kill_at(moments: Sequence[Moment], client: Client) -> list[Moment]:
    """Kill at these moments, and return those at which a thread really stood when its process died."""
    struck = []
    for victim in Role:
        # One thread serves for the same write of each of its deliveries.
        by_thread = defaultdict(list)
        for moment in sorted(moments, key=lambda each: (each.agent, each.turn)):
            if moment.victim is victim:
                by_thread[moment.agent, moment.write, moment.is_after].append(moment)
        payments = [plan for plan in by_thread.values() if plan[0].agent == "payments"]
        others = [plan for plan in by_thread.values() if plan[0].agent != "payments"]
        for plans, at_once in ((payments, _PAYMENTS_AT_ONCE), (others, _AT_ONCE)):
            for first in range(0, len(plans), at_once):
                struck += _play(plans[first : first + at_once], victim, client)
    return struck


def _play(plans: Sequence[list[Moment]], victim: Role, client: Client) -> list[Moment]:
    """Start a thread for each plan. Kill once with all at their first moments, then at their second, and so on."""
    jobs = [client.start(script_for(plan[0].agent, client)) for plan in plans]
    struck = []
    with ThreadPoolExecutor(_CLIENTS) as pool:
        for number in range(max(map(len, plans))):
            aims = [(job, plan[number]) for job, plan in zip(jobs, plans, strict=True) if number < len(plan)]
            list(pool.map(lambda aim: client.finish(aim[0], turns=aim[1].turn), aims))
            struck += _kill_once(aims, victim, client)
            list(pool.map(client.settle, jobs))
        list(pool.map(client.finish, jobs))
    return struck


def _kill_once(aims: Sequence[tuple[Job, Moment]], victim: Role, client: Client) -> list[Moment]:
    files = client.site.files
    points = [KillPoint(uuid4().hex, job.thread, moment.what, moment.nth, moment.is_after) for job, moment in aims]
    _await_release([job for job, _ in aims], client)
    files.set_kill_points(points)
    for job, _ in aims:
        client.answer(job)
    held = [aim for aim, point in zip(aims, points, strict=True) if _await_holding(point, aim[0], client)]
    files.set_kill_points([])
    at = kill_all(processes_of(_PARTS[victim], client.site))
    if victim is Role.RUNNER:  # The worker goes on, and finds that its runner has gone.
        for point in points:
            files.put(f"{point.name}.released", True)
    for job, moment in held:
        files.report(Fault(moment.kind, at, job.thread))
    return [moment for _, moment in held]


def _await_holding(point: KillPoint, job: Job, client: Client) -> bool:
    work = job.work[-1]
    while not client.site.files.get(f"{point.name}.reached"):
        # The thread is at rest a moment before its last writes.
        if time.time() > (work.done_at + 5 if work.done_at else work.sent_at + client.timeout):
            return False
        time.sleep(0.02)
    return True
