"""`python -m benchmarks.speed [PART ...]`"""

import argparse
import signal
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from . import callers, delivery, files, growth, idle, log, pages, runs
from .results import Result, table

_PARTS: dict[str, Callable[[argparse.Namespace], Iterable[Result]]] = {
    "delivery": lambda options: delivery.measure(samples=options.samples, aegra=options.aegra),
    "runs": lambda options: runs.measure(runs=options.runs, seconds=options.model_seconds, aegra=options.aegra),
    "growth": lambda options: growth.measure(rows=options.rows, turns=options.turns),
    "callers": lambda options: callers.measure(callers=options.callers, samples=options.samples),
    "pages": lambda options: pages.measure(samples=options.samples, past=options.size),
    "staffing": lambda options: pages.measure_staffing(samples=options.samples, past=options.size),
    "files": lambda options: files.measure(samples=options.samples),
    "log": lambda options: log.measure(receipts=options.size),
    "idle": lambda options: idle.measure(seconds=options.idle_seconds),
}


def main() -> None:
    parser = argparse.ArgumentParser("make bench", description="Measure the real stack on loopback, and print tables.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(_PARTS)}; all of them by default")
    parser.add_argument("--size", type=int, default=1_000_000, help="past reviews, and receipts, on the larger side")
    parser.add_argument("--samples", type=int, default=200, help="requests behind each percentile")
    parser.add_argument("--runs", type=int, default=200, help="runs at once; the large load has ten times as many")
    parser.add_argument("--model-seconds", type=float, default=10, help="how long each of those waits")
    parser.add_argument("--callers", type=int, default=1000, help="callers who wait on requests at once")
    parser.add_argument("--rows", type=int, default=10_000, help="rows in the batch")
    parser.add_argument("--turns", type=int, default=150, help="pauses in the long conversation")
    parser.add_argument("--idle-seconds", type=float, default=60)
    parser.add_argument("--aegra", type=Path, metavar="PROGRAM", help="without it, Aegra is left out")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(_PARTS):
        parser.error(f"there is no part “{min(unknown)}”")
    numbers = ("samples", "idle_seconds", "runs", "model_seconds", "callers", "rows", "turns")
    if min(getattr(options, name) for name in numbers) <= 0:
        parser.error("every number must be above zero")
    if options.size < (least := pages.least_size(options.samples)):
        parser.error(f"with {options.samples} samples, --size must be {least} or more")
    if options.aegra and not options.aegra.is_file():
        parser.error(f"there is no program {options.aegra}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the stack is stopped either way.
    for name in options.parts or _PARTS:
        print(f"Measuring {name}…", file=sys.stderr, flush=True)
        began = time.monotonic()
        results = []
        for result in _PARTS[name](options):
            print(f"  {result.measure}: {result.figure:,.2f}", file=sys.stderr, flush=True)
            results.append(result)
        print(f"\n{table(results)}\n\nThat took {time.monotonic() - began:,.0f} s.\n", flush=True)


if __name__ == "__main__":
    main()
