"""What the embedded stack costs while nothing happens."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

import psutil

from ..stack import Stack
from . import contenders
from .results import Result

_SETTLE_SECONDS = 10


def measure(*, seconds: float) -> Iterator[Result]:
    """With one project, once a thread has run and a page has been served."""
    with Stack("--config", str(contenders.CONFIG)) as stack:
        ours, _ = contenders.merehaven(stack.start(), reviewers=1)
        ours.pause(1)[0]()
        stack.request("/sign-in/")
        time.sleep(min(seconds, _SETTLE_SECONDS))
        before = _cpu_seconds(stack.processes())
        began = time.monotonic()
        time.sleep(seconds)
        processes = stack.processes()
        share = (_cpu_seconds(processes) - before) / (time.monotonic() - began)
        memory = sum(process.memory_full_info().pss for process in processes)
    yield Result("Idle stack with one project, memory (PSS)", memory / 1e6, None, "MB", most=700)
    yield Result("Idle stack, share of one core", 100 * share, None, "%", most=2)


def _cpu_seconds(processes: Sequence[psutil.Process]) -> float:
    """A process that ends, such as one of PostgreSQL's, leaves its time to its parent."""
    total = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            used = process.cpu_times()
            total += used.user + used.system + used.children_user + used.children_system
    return total
