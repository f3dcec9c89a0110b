"""Whether a fault fires at this opportunity."""

import random

from ..faults import Kind
from ..shared_files import SharedFiles


def should_fire(kind: Kind) -> bool:
    """Whether this fault fires now.

    Opportunities are numbered across the stack, or each new process would begin with the same draws.
    """
    files = SharedFiles.from_environment()
    orders = files.orders()
    if (odds := orders.odds.get(kind, 0)) in (0, 1):
        return bool(odds)
    return random.Random(f"{orders.seed} {kind} {files.count(kind.name)}").random() < odds
