"""`python -m benchmarks.faults`: exits with 1 if an invariant breaks, a fault is missed or a control goes uncaught."""

import argparse
import os
import shutil
import signal
import sys
import time
from dataclasses import fields
from pathlib import Path
from typing import Any

from . import report as writes_report
from . import run as writes
from .scripts.payments import CUSTOMERS
from .site import rigged_site
from .ways_in import report as ways_in_report
from .ways_in import run as ways_in

_BEGAN = time.monotonic()
_OPTIONS = {
    "seed": "fixes the choices, though not the timing",
    "kills": "how often each process is killed under load",
    "faults": "go on until N faults have fired",
    "seconds": "stop adding faults after N seconds, come what may",
    "at_once": "cases under way at once by each way in",
    "customers": "how many pay the sandbox's bank at once",
    "sample": "kill at only N of the moments around writes",
}


def say(stage: str) -> None:
    print(f"{time.monotonic() - _BEGAN:4.0f} s  {stage}", file=sys.stderr, flush=True)


def _chosen_for(plan: Any, options: argparse.Namespace) -> dict[str, int]:
    given = {field.name: getattr(options, field.name) for field in fields(plan)}
    return {name: value for name, value in given.items() if value is not None}


def _ways_in(options: argparse.Namespace) -> bool:
    outcome = ways_in.run(ways_in.Plan(**_chosen_for(ways_in.Plan, options)), say, log=options.log)
    print(ways_in_report.report(outcome), flush=True)
    return outcome.has_passed


def _writes(options: argparse.Namespace) -> bool:
    say("Starting the stack with its faults patched in")
    with rigged_site(log=options.log) as site:
        outcome = writes.run(writes.Plan(**_chosen_for(writes.Plan, options)), site, say)
    print(writes_report.report(outcome), flush=True)
    return outcome.has_passed


_PARTS = {"ways-in": _ways_in, "writes": _writes}


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("make faults", description="Break the real stack, and check it.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{' or '.join(_PARTS)}; both by default")
    for name, purpose in _OPTIONS.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=int, metavar="N", help=purpose)
    parser.add_argument("--log", type=Path, metavar="FILE", help="add what the programs printed to this file")
    options = parser.parse_args()
    options.parts = options.parts or list(_PARTS)
    if unknown := set(options.parts) - set(_PARTS):
        parser.error(f"there is no part “{min(unknown)}”")
    if options.customers is not None and not 1 <= options.customers <= len(CUSTOMERS):
        parser.error(f"--customers must be from 1 to {len(CUSTOMERS)}")
    for name, least in (("kills", 1), ("at_once", 1), ("sample", 4)):
        if (given := getattr(options, name)) is not None and given < least:
            parser.error(f"each kind of fault must fire, so --{name.replace('_', '-')} is at least {least}")
    if "ways-in" in options.parts and not (os.geteuid() == 0 and shutil.which("redis-server")):
        parser.error("ways-in needs redis-server, and must run as root to mount the small disk that it fills")
    return options


def main() -> int:
    options = _options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the stack is stopped either way.
    passed = [_PARTS[name](options) for name in options.parts]
    say("Done")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
