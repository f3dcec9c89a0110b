"""`python -m benchmarks.soak`: exits with 1 if something grows, a request fails or a process is replaced."""

import argparse
import csv
import signal
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import psycopg

from merehaven.stack.limits import allow_many_files

from ..speed.client import Client
from ..speed.outside import inside
from ..speed.results import table
from ..stack import Stack, eventually
from . import gauges, level
from .load import Load
from .work import AGENTS, Accounts

_HERE = Path(__file__).resolve().parent
_READINGS = 240
_DONE = """
    SELECT agent.name, count(*) FILTER (WHERE status = 'finished'), count(*) FILTER (WHERE status = 'failed'),
           count(*) FILTER (WHERE status = 'finished' AND updated_at > now() - %s * interval '1 second')
    FROM reviews_thread JOIN reviews_agent AS agent ON agent.id = agent_id GROUP BY 1 ORDER BY 1
"""


def main() -> int:
    parser = argparse.ArgumentParser("make soak", description="Keep the real stack at work, and see what grows.")
    parser.add_argument("--minutes", type=float, default=120)
    parser.add_argument("--every", type=float, default=8, help="seconds between one agent's threads")
    parser.add_argument("--callers", type=int, default=100, help="callers who wait on requests throughout")
    parser.add_argument("--readings", type=Path, default="/dev/null", metavar="FILE", help="keep every reading, as CSV")
    options = parser.parse_args()
    if min(options.minutes, options.every, options.callers) <= 0:
        parser.error("every number must be above zero")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the stack is stopped either way.
    allow_many_files()
    seconds = 60 * options.minutes
    projects = ("--config", _HERE / "payables/langgraph.json", "--config", _HERE / "treasury/langgraph.json")
    with Stack(*projects) as stack, options.readings.open("w", buffering=1) as file:
        (stack.folder / "temporary").mkdir(mode=0o711)
        stack.env["TMPDIR"] = str(stack.folder / "temporary")
        staff = inside(stack.start(), "staff", len(AGENTS))
        eventually(lambda: Client(stack.url).is_answering("/readyz"))  # Once a message has passed the broker.
        _start_batch(stack, seconds=seconds, every=options.every)
        load = Load(Accounts(stack.url, staff), every=options.every, callers=options.callers)
        with psycopg.connect(staff["database"], autocommit=True) as database:
            before = _long_lived(stack)
            readings = list(_take_readings(stack, database, file, seconds=seconds))
            load.stop()
            done = database.execute(_DONE, [seconds / 4]).fetchall()
        replaced = before - _long_lived(stack)

    results = list(level.compare(readings))
    faults = [f"{load.errors} requests failed."] if load.errors else []
    faults += [f"{failed} threads of {agent} failed." for agent, _, failed, _ in done if failed]
    faults += [f"No thread of {agent} finished in the last quarter." for agent, _, _, lately in done if not lately]
    faults += [f"Process {pid} was replaced, which would hide its growth." for pid in replaced]
    print(table(results))
    print("\nThreads finished:", ", ".join(f"{finished:,} of {agent}" for agent, finished, _, _ in done))
    print(*faults, sep="\n")
    return 1 if faults or any(result.is_missed for result in results) else 0


def _start_batch(stack: Stack, *, seconds: float, every: float) -> None:
    """Its rows run one at a time, so the batch lasts as long as the soak."""
    rows = "".join(f"{amount},{every}\n" for amount in range(1, int(seconds / every) + 2))
    (stack.folder / "sweeps.csv").write_text(f"amount,seconds\n{rows}")
    stack.command("start", "sweeps", "sweeps.csv")


def _long_lived(stack: Stack) -> set[int]:
    parts = [stack.child(name) for name in ("web", "worker", "scheduler")]
    return {process.pid for process in [*parts, *stack.runners(), stack.postgres()] if process}


def _take_readings(
    stack: Stack, database: psycopg.Connection[Any], file: TextIO, *, seconds: float
) -> Iterator[gauges.Reading]:
    began = time.monotonic()
    rows = csv.writer(file)
    for number in range(1, _READINGS + 1):
        time.sleep(max(0, began + seconds * number / _READINGS - time.monotonic()))
        reading = gauges.read(stack, database)
        if number == 1:
            rows.writerow(["Seconds", *(gauge.name for gauge in sorted(reading))])
        rows.writerow([round(time.monotonic() - began), *(f"{reading[gauge]:.2f}" for gauge in sorted(reading))])
        yield reading


if __name__ == "__main__":
    sys.exit(main())
