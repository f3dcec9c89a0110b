"""`python -m benchmarks.speed [PART ...]`"""

import argparse
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from . import delivery, idle, log, pages
from .results import Result, table

_PARTS: dict[str, Callable[[argparse.Namespace], Iterable[Result]]] = {
    "delivery": lambda options: delivery.measure(samples=options.samples, aegra=options.aegra),
    "pages": lambda options: pages.measure(samples=options.samples, past=options.size),
    "log": lambda options: log.measure(receipts=options.size),
    "idle": lambda options: idle.measure(seconds=options.idle_seconds),
}


def main() -> None:
    parser = argparse.ArgumentParser("make bench", description="Measure the real stack on loopback, and print tables.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(_PARTS)}; all of them by default")
    parser.add_argument("--size", type=int, default=1_000_000, help="past reviews, and receipts, on the larger side")
    parser.add_argument("--samples", type=int, default=200, help="requests behind each percentile")
    parser.add_argument("--idle-seconds", type=float, default=60)
    parser.add_argument("--aegra", type=Path, metavar="PROGRAM", help="without it, Aegra is left out")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(_PARTS):
        parser.error(f"there is no part “{min(unknown)}”")
    if min(options.samples, options.idle_seconds) <= 0:
        parser.error("--samples and --idle-seconds must be above zero")
    if options.size < (least := pages.least_size(options.samples)):
        parser.error(f"with {options.samples} samples, --size must be {least} or more")
    if options.aegra and not options.aegra.is_file():
        parser.error(f"there is no program {options.aegra}")
    for name in options.parts or _PARTS:
        print(f"Measuring {name}…", file=sys.stderr, flush=True)
        began = time.monotonic()
        results = list(_PARTS[name](options))
        print(f"\n{table(results)}\n\nThat took {time.monotonic() - began:,.0f} s.\n", flush=True)


if __name__ == "__main__":
    main()
