"""Breaking one thing while a tool is running, and waiting until each way in is paying again."""

import random
import signal
import time
from collections.abc import Sequence
from contextlib import suppress

import psutil

from ...speed.outside import inside
from ...stack import MANAGE, eventually
from .. import tally
from ..phases.killing import kill_all
from .disk import keep_full
from .kinds import AIMED_AT, Kind, Way
from .manager import Manager
from .office import Office
from .record import Fault
from .site import Site

_CHILDREN = {Kind.WORKER: "worker", Kind.WEB: "web", Kind.SCHEDULER: "scheduler"}
_FULL_SECONDS = 10
_LONGEST_SECONDS = 240


def strike(kind: Kind, office: Office, rng: random.Random) -> None:
    """Cause the fault within half a second of a call's start, which is the worst time for it."""
    call = _next_call(AIMED_AT.get(kind, Way.HOSTED), office)
    time.sleep(rng.uniform(0, 0.5))
    office.is_all_running = False
    at = time.time()
    _cause(kind, office.site, call)
    await_payments(list(Way), office, since=time.time())
    office.record.faults.append(Fault(kind, at, back_at=time.time()))
    office.is_all_running = True
    time.sleep(1)  # For the manager.


def upgrade(office: Office) -> None:
    """Stop the release while a tool is running, and start today's code in its home."""
    stack = office.site.stack
    _next_call(Way.HOSTED, office)
    at = time.time()
    stack.stop()
    stack.program = MANAGE
    stack.start()
    office.manager = Manager(office.site, office.record, inside(stack, "staff", 0)["cookies"]["manager"])
    await_payments([Way.HOSTED, Way.REMOTE], office, since=time.time())
    office.record.faults.append(Fault(Kind.UPGRADE, at, back_at=time.time()))


def await_payments(ways: Sequence[Way], office: Office, *, since: float) -> None:
    """Wait until each of these ways has paid an invoice that was approved after that time."""
    record = office.record

    def have_paid() -> bool:
        paid = {act.reference for act in tally.read(tally.Stage.ACTED, office.site.files)}
        approved = {each.reference for each in record.decisions if each.releases and each.sent_at > since}
        return {record.cases[each].way for each in paid & approved} >= set(ways)

    eventually(have_paid, seconds=_LONGEST_SECONDS, every=0.5)


def _next_call(way: Way, office: Office) -> tally.Mark:
    since = time.time()

    def calls() -> list[tally.Mark]:
        recent = [call for call in tally.read(tally.Stage.CALLED, office.site.files) if call.at > since]
        return [call for call in recent if office.record.cases[call.reference].way is way]

    return eventually(calls, seconds=_LONGEST_SECONDS)[0]


def _cause(kind: Kind, site: Site, call: tally.Mark) -> None:
    stack = site.stack
    match kind:
        case Kind.RESTART:
            stack.stop()
            stack.start()
        case Kind.EVERYTHING:
            stack.kill()
            stack.start()
        case Kind.REPLICA | Kind.REPLICA_RESTART:
            (replica,) = (each for each in site.replicas if each.process.pid == call.pid)
            replica.restart(signal.SIGKILL if kind is Kind.REPLICA else signal.SIGTERM)
        case Kind.GATEWAY | Kind.GATEWAY_RESTART:
            site.gateway.restart(signal.SIGKILL if kind is Kind.GATEWAY else signal.SIGTERM)
        case Kind.MCP_SERVER:
            kill_all([psutil.Process(call.pid)])
            time.sleep(1)
            site.gateway.restart(signal.SIGTERM)  # As an assistant does once its server has gone.
        case Kind.BROKER:
            site.broker.end(signal.SIGKILL)
            time.sleep(3)
            site.broker.start()
        case Kind.DISK_FULL:
            keep_full(stack.home, seconds=_FULL_SECONDS)
        case Kind.RUNNER:
            kill_all(stack.runners())
        case Kind.POSTGRES:
            kill_all(family_of(stack.postgres()))
        case _:
            head = eventually(lambda: stack.child(_CHILDREN[kind]))
            kill_all(family_of(head) if kind is Kind.WEB else [head])


def family_of(process: psutil.Process) -> list[psutil.Process]:
    with suppress(psutil.NoSuchProcess):
        return [process, *process.children()]
    return []
