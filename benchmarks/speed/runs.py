"""Many runs that wait on a model, and what another agent's approval takes meanwhile."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from ..stack import Stack, eventually
from . import contenders
from .client import side_by_side, timing
from .contenders import STARTERS, Server
from .results import Result

_APPROVALS = 25
_BLOCKED_SECONDS = 12
_LONGEST_SECONDS = 600


Times = tuple[float, float]
"""The seconds from the first request until all have paused, and the milliseconds of the median approval meanwhile."""


@dataclass(frozen=True)
class Load:
    name: str
    agent: str
    count: int
    most: float
    """How many times one run's time it may take."""


def measure(*, runs: int, seconds: float, aegra: Path | None) -> Iterator[Result]:
    loads = [
        Load(f"{runs:,} async runs", "waits", runs, most=2),
        Load(f"{runs:,} sync runs", "waits_in_a_thread", runs, most=2),
        Load(f"{10 * runs:,} async runs", "waits", 10 * runs, most=10),
    ]
    with Stack("--config", str(contenders.CONFIG)) as stack, ExitStack() as running:
        ours, database = contenders.merehaven(stack.start(), reviewers=1)
        idle = _approving(ours.pause(2 * _APPROVALS), every=0.05)
        one, _ = _under(ours, Load("One", "waits", 1, most=1), seconds, approvals=0)
        found = {load: _under(ours, load, seconds) for load in loads}
        approvals = ours.pause(_APPROVALS)
        ours.start("blocks", _BLOCKED_SECONDS, client=0)
        blocked = _approving(approvals, every=_BLOCKED_SECONDS / 2 / _APPROVALS)
        eventually(lambda: ours.count_paused() == 2 + sum(load.count for load in loads))
        theirs = running.enter_context(contenders.aegra(aegra, stack, database)) if aegra else None
        beside = dict(_as_far_as_it_gets(theirs, loads, seconds)) if theirs else {}

    for load, (took, approval) in found.items():
        yield Result(f"{load.name} reach review, beside one", took, one, "s", most=load.most)
        if load in beside:
            yield Result("The same, beside Aegra", took, beside[load][0], "s", most=1)
        yield Result("Another agent’s approval meanwhile, p50, beside idle", approval, idle, "ms", most=3)
        if load in beside:
            yield Result("The same, beside Aegra", approval, beside[load][1], "ms", most=1)
    yield Result("An approval beside a blocked loop, p50, beside idle", blocked, idle, "ms", most=3)


def _as_far_as_it_gets(other: Server, loads: Sequence[Load], seconds: float) -> Iterator[tuple[Load, Times]]:
    """Another server's failure is a finding, and must not lose our own figures."""
    for load in loads:
        try:
            yield load, _under(other, load, seconds)
        except (AssertionError, OSError, RuntimeError) as error:
            print(f"Aegra did not get through {load.name}: {error}", file=sys.stderr)
            return


def _under(server: Server, load: Load, seconds: float, *, approvals: int = _APPROVALS) -> Times:
    waiting = server.pause(approvals)
    wanted = server.count_paused() + load.count
    shifts = [
        [partial(server.start, load.agent, seconds, client=client)] * len(range(client, load.count, STARTERS))
        for client in range(STARTERS)
    ]
    began = time.monotonic()
    # Spread over the least time that the load can take, so that none falls after it.
    every = seconds * max(1, load.most / 3) / max(1, approvals)
    with ThreadPoolExecutor() as pool:
        approval = pool.submit(_approving, waiting, every=every)
        side_by_side(shifts)
        eventually(lambda: server.count_paused() == wanted, seconds=_LONGEST_SECONDS)
        return time.monotonic() - began, approval.result()


def _approving(approvals: Sequence[Callable[[], None]], *, every: float) -> float:
    """Make the approvals one by one, `every` so many seconds. Returns their median time."""
    took: list[float] = []
    began = time.monotonic()
    for number, approve in enumerate(approvals, 1):
        time.sleep(max(0, began + number * every - time.monotonic()))
        with timing(took):
            approve()
    return median(took or [0])
