"""Whether a fault fires at this opportunity."""

import random

from ..faults import Kind
from ..switchboard import Switchboard


def comes_up(kind: Kind) -> bool:
    """Opportunities are numbered across the stack, or each new process would begin with the same throws."""
    board = Switchboard.inherited()
    orders = board.orders()
    if (odds := orders.odds.get(kind, 0)) in (0, 1):
        return bool(odds)
    return random.Random(f"{orders.seed} {kind} {board.count(kind.name)}").random() < odds
