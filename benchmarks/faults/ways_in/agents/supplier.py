"""The system that the agents act on. It takes no idempotency key, and keeps its own count in files."""

import time
from typing import Any

from ... import tally
from ...shared_files import SharedFiles

SECONDS = "supplier’s seconds"
"""The shared file that makes each call take longer."""
TIMED_OUT = "timed out"
_USUAL_SECONDS = 0.6


def _terms(reference: str) -> Any:
    return SharedFiles.from_environment().get(reference) or {}


def price_of(reference: str, listed: int) -> int:
    return int(_terms(reference).get("price", listed))


def needs_review(reference: str) -> bool:
    return not _terms(reference).get("is_trusted")


def pay(reference: str, amount: int) -> str:
    """Pay an invoice."""
    files = SharedFiles.from_environment()
    args = {"reference": reference, "amount": amount}
    for stage in tally.Stage:
        tally.add(stage, args)
        time.sleep((files.get(SECONDS) or _USUAL_SECONDS) / 2)
        if _terms(reference).get("times_out") == stage and files.count(f"{reference}.tries") == 1:
            files.append(TIMED_OUT, [stage, reference, time.time()])
            raise TimeoutError("The supplier did not reply.")
    return tally.result_of(args)
