"""From a decision's request to its thread's end."""

import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from ..stack import Stack
from . import contenders
from .client import side_by_side, timing
from .contenders import Contender
from .results import Result

CLIENTS = 10
_WARM_UP = 10
_ROUNDS = 3
_REST_SECONDS = 0.02


def measure(*, samples: int, aegra: Path | None) -> Iterator[Result]:
    with Stack("--config", str(contenders.CONFIG)) as stack, ExitStack() as running:
        stack.start()
        ours, database = contenders.merehaven(stack, reviewers=CLIENTS)
        field: dict[str, Contender] = {"merehaven": ours, "bare": running.enter_context(contenders.bare(database))}
        if aegra:
            field["aegra"] = running.enter_context(contenders.aegra(aegra, stack, database))
        took = _one_at_a_time(field, samples)
        rates = _under_load({name: each for name, each in field.items() if name != "bare"}, samples)
        for name, contender in field.items():
            if set(contender.paid()) != {contenders.INPUT["amount"]}:
                raise RuntimeError(f"Not every thread of {name} ran on to its payment.")

    yield Result("Decision to finished, p50, beside a bare resume", took["merehaven"], took["bare"], "ms", most=9)
    if aegra:
        yield Result("The same, beside Aegra", took["merehaven"], took["aegra"], "ms", most=1)
        yield Result(
            f"Decisions with {CLIENTS} clients, beside Aegra", rates["merehaven"], rates["aegra"], "/s", least=1
        )
    else:
        yield Result(f"Decisions with {CLIENTS} clients (Aegra was not run)", rates["merehaven"], None, "/s")


def _one_at_a_time(field: Mapping[str, Contender], samples: int) -> dict[str, float]:
    """Each contender's median time. They take turns, so that a slow spell of the machine falls on all alike."""
    paused = {name: contender.pause(_WARM_UP + samples) for name, contender in field.items()}
    took: dict[str, list[float]] = {name: [] for name in field}
    while all(paused.values()):
        for name, resumes in paused.items():
            time.sleep(_REST_SECONDS)  # For the last one to tidy up.
            with timing(took[name]):
                resumes.pop()()
    return {name: median(times[_WARM_UP:]) for name, times in took.items()}


def _under_load(field: Mapping[str, Contender], samples: int) -> dict[str, float]:
    rates: dict[str, list[float]] = {name: [] for name in field}
    for _ in range(_ROUNDS):
        for name, contender in field.items():
            shifts = [contender.pause(max(1, samples // CLIENTS), client=number) for number in range(CLIENTS)]
            done, seconds = side_by_side(shifts)
            rates[name].append(len(done) / seconds)
    return {name: median(found) for name, found in rates.items()}
