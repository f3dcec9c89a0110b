"""One whole run: the faults, the checks, and then the controls."""

import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .audit import UNVERIFIED, audit, keep_head
from .books import Books, read_books
from .checks import Breaches, check
from .client import Client
from .controls import after_acting, after_booking, without_the_key, without_the_lease, without_the_record
from .faults import AROUND_WRITES, Fault, Kind
from .phases.killing import PARTS, add_second_worker
from .phases.load import run_load
from .phases.races import race
from .phases.restarts import restart
from .phases.writes import AGENTS, Moment, kill_at, list_moments
from .record import Record
from .scripts.invoices import STOCK_AGENTS
from .site import Site
from .tally import Stage
from .verdicts import Control

_OTHER_SECONDS = 900
"""For everything but the load, on a machine that is very busy."""


@dataclass(frozen=True)
class Plan:
    seed: int = 1
    sample: int | None = None
    """How many of the moments around writes to kill at. None is all."""
    customers: int = 16
    kills: int = 6
    faults: int = 1000
    seconds: int = 480


@dataclass(frozen=True)
class Outcome:
    plan: Plan
    moments: Sequence[Moment]
    struck: Sequence[Moment]
    faults: Sequence[Fault]
    record: Record
    books: Books
    breaches: Breaches
    controls: Sequence[Control]

    @property
    def shortfalls(self) -> list[str]:
        """What the run set out to do and did not. With any of these it has not passed."""
        found = [f"Nothing was killed at {moment}." for moment in self.moments if moment not in self.struck]
        fired = Counter(fault.kind for fault in self.faults)
        found += [f"Never fired: {kind}." for kind in Kind if kind not in fired]
        found += [f"{part}: only {fired[part]} times." for part in PARTS if 0 < fired[part] < self.plan.kills]
        if self.plan.sample is None:
            seen = {(moment.agent, moment.what) for moment in self.moments}
            needed = [(agent, what) for agent in AGENTS for what in ("checkpoint", "Merehaven’s commit")]
            needed += [(agent, what) for agent in STOCK_AGENTS for what in ("guard’s note", *Stage)]
            found += [f"No {what} of {agent} was seen." for agent, what in needed if (agent, what) not in seen]
        if len(self.faults) < self.plan.faults:
            found.append(f"Only {len(self.faults):,} of {self.plan.faults:,} faults fired in the time allowed.")
        return found

    @property
    def has_passed(self) -> bool:
        return not (any(self.breaches.values()) or self.shortfalls) and all(each.breaches for each in self.controls)


def run(plan: Plan, site: Site, say: Callable[[str], None]) -> Outcome:
    client = Client(site, ends_at=time.monotonic() + plan.seconds + _OTHER_SECONDS)
    say("Restarting the worker while the stock tool runs")
    restart(client, times=plan.kills)
    say("Listing the writes of each delivery")
    moments = _choose(every := list_moments(client), plan)
    say(f"Killing the worker or the runners at {len(moments)} of {len(every)} moments")
    struck = kill_at(moments, client)
    say("Adding a second worker, and racing each delivery against its duplicate")
    add_second_worker(site)
    race(client)
    head = keep_head(site.auditor)
    say("Paying, under random faults")
    run_load(
        client, seed=plan.seed, customers=plan.customers, kills=plan.kills, faults=plan.faults, seconds=plan.seconds
    )
    say("Checking")
    record = client.record
    books = read_books(site.database, site.files)
    faults = site.files.faults()
    breaches = check(record, books, faults) | {UNVERIFIED: list(audit(site.auditor, record.receipts, head))}
    say("Removing the idempotency key, then the record of begun steps, and then the lease")
    client = Client(site, client.ends_at, Record(list(record.jobs)))
    controls = [without_the_key(client, every), without_the_record(client, every), *without_the_lease(client)]
    return Outcome(plan, moments, struck, faults, record, books, breaches, controls)


def _choose(moments: Sequence[Moment], plan: Plan) -> list[Moment]:
    """Choose the moments to kill at. A sample has as many of each kind, and those that the controls use."""
    if plan.sample is None:
        return list(moments)
    rng = random.Random(plan.seed)
    chosen = after_booking(moments) + after_acting(moments)
    for kind in AROUND_WRITES:
        others = [moment for moment in moments if moment.kind is kind and moment not in chosen]
        wanted = plan.sample // len(AROUND_WRITES) - sum(moment.kind is kind for moment in chosen)
        chosen += rng.sample(others, min(len(others), wanted))
    return chosen
