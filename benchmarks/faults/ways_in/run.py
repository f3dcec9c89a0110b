"""One whole run: an upgrade, planned restarts, faults of every kind, the checks, and then the controls."""

import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

from ..audit import UNVERIFIED, audit, keep_head
from ..verdicts import Control
from .agents import supplier
from .books import Books, read_books
from .checks import check
from .controls import run_controls
from .kinds import DIALECTS, OUTAGES, PLANNED, Kind, Way
from .network import Losses
from .office import Office
from .outages import await_payments, strike, upgrade
from .record import Fault, Record
from .site import released_site

_LOSS_ODDS = 0.4
_SLOW_TOOL_SECONDS = 6


@dataclass(frozen=True)
class Plan:
    seed: int = 1
    at_once: int = 8
    kills: int = 4
    faults: int = 3000
    seconds: int = 3000


@dataclass(frozen=True)
class Outcome:
    plan: Plan
    record: Record
    books: Books
    breaches: dict[str, list[str]]
    controls: Sequence[Control]

    @property
    def faults(self) -> list[Fault]:
        return [*self.record.faults, *self.books.time_outs]

    @property
    def shortfalls(self) -> list[str]:
        """What the run set out to do and did not. With any of these it has not passed."""
        fired = Counter(fault.kind for fault in self.faults)
        found = [f"Never fired: {kind}." for kind in Kind if kind not in fired]
        paid = {(case.way, case.dialect) for case in (self.record.cases[act.reference] for act in self.books.acts)}
        found += [f"Never paid: {way}, {each}." for way in Way for each in DIALECTS[way] if (way, each) not in paid]
        if fired.total() < self.plan.faults:
            found.append(f"Only {fired.total():,} of {self.plan.faults:,} faults fired in the time allowed.")
        return found

    @property
    def has_passed(self) -> bool:
        return not (any(self.breaches.values()) or self.shortfalls) and all(each.breaches for each in self.controls)


def run(plan: Plan, say: Callable[[str], None], *, log: Path | None = None) -> Outcome:
    record = Record()
    rng = random.Random(plan.seed)
    losses = Losses(random.Random(plan.seed), record.faults)
    say("Starting version 1, a broker and an Agent Server")
    with released_site(losses, log=log) as site, (office := Office(site, record, rng)).staffed():
        say("Upgrading with work in flight")
        _upgrade(office, plan)
        site.start_external_agents()
        head = keep_head(auditor := site.stack.api("auditor"))
        _restart_on_purpose(office, plan, rng, say)
        losses.odds = _LOSS_ODDS
        _break_everything(office, plan, rng, say)
        losses.odds = 0
        say("Checking")
        office.come_to_rest()
        books = read_books(site)
        receipts = [decision.receipt for decision in record.decisions]
        breaches = check(record, books) | {UNVERIFIED: list(audit(auditor, receipts, head))}
        before_controls = deepcopy(record)
        say("Taking out each guard in turn")
        return Outcome(plan, before_controls, books, breaches, run_controls(office))


def _upgrade(office: Office, plan: Plan) -> None:
    ways = [Way.HOSTED, Way.REMOTE]
    known_then = {way: [each for each in DIALECTS[way] if each != "javascript"] for way in ways}
    # Some reviews cannot be decided under version 1, and they hold their places until the upgrade.
    with office.busy(known_then, at_once=plan.at_once + 5, is_troubled=False):
        await_payments(ways, office, since=0)
        upgrade(office)
    office.come_to_rest()


def _restart_on_purpose(office: Office, plan: Plan, rng: random.Random, say: Callable[[str], None]) -> None:
    """Nothing else goes wrong meanwhile, so any work for a person is the restart's."""
    office.site.files.put(supplier.SECONDS, _SLOW_TOOL_SECONDS)
    with office.busy(DIALECTS, at_once=plan.at_once, is_troubled=False):
        for kind in PLANNED * ((plan.kills + 1) // 2):
            say(kind)
            strike(kind, office, rng)
    office.come_to_rest()
    office.site.files.put(supplier.SECONDS, None)


def _break_everything(office: Office, plan: Plan, rng: random.Random, say: Callable[[str], None]) -> None:
    give_up_at = time.monotonic() + plan.seconds
    with office.busy(DIALECTS, at_once=plan.at_once, is_troubled=True):
        for _ in range(plan.kills):
            for kind in rng.sample(OUTAGES, len(OUTAGES)):
                say(f"{kind}, after {len(office.record.faults):,} faults")
                strike(kind, office, rng)
        say("Losing messages, changing questions and timing out, until there are enough faults")
        while len(office.record.faults) < plan.faults and time.monotonic() < give_up_at:
            time.sleep(1)
