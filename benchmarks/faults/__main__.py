"""`python -m benchmarks.faults`: exits with 1 if an invariant breaks, a fault is missed or a control goes uncaught."""

import argparse
import signal
import sys
import time
from pathlib import Path

from .report import report
from .run import Plan, run
from .scripts.payments import CUSTOMERS
from .site import rigged_site

_OPTIONS = {
    "seed": "fixes the choices, though not the timing",
    "sample": "kill at only N of the moments around writes",
    "customers": "how many pay at once",
    "kills": "how often each process is killed under load, and the worker restarted on purpose",
    "faults": "go on paying until N faults have fired in all",
    "seconds": "stop paying after N seconds, come what may",
}


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.faults", description="Break the real stack, and check it.")
    for name, purpose in _OPTIONS.items():
        default = getattr(Plan, name)
        parser.add_argument(f"--{name}", type=int, default=default, metavar="N", help=f"{purpose} ({default or 'all'})")
    parser.add_argument("--log", type=Path, metavar="FILE", help="keep what the stack printed")
    options = vars(parser.parse_args())
    log = options.pop("log")
    plan = Plan(**options)
    began = time.monotonic()
    if not 1 <= plan.customers <= len(CUSTOMERS):
        parser.error(f"--customers must be from 1 to {len(CUSTOMERS)}")
    if plan.kills < 1 or (plan.sample is not None and plan.sample < 4):
        parser.error("each kind of fault must fire, so --kills is at least 1 and --sample at least 4")

    def say(stage: str) -> None:
        print(f"{time.monotonic() - began:4.0f} s  {stage}", file=sys.stderr, flush=True)

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the stack is stopped either way.
    say("Starting the stack")
    with rigged_site(log=log) as site:
        outcome = run(plan, site, say)
    say("Done\n")
    print(report(outcome))
    return 0 if outcome.has_passed else 1


if __name__ == "__main__":
    sys.exit(main())
