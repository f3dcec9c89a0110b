"""Whether a fault fires at this opportunity."""

import random
from functools import cache

from ..faults import Kind
from ..switchboard import Switchboard


@cache
def _die(seed: int, kind: Kind) -> random.Random:
    return random.Random(f"{seed} {kind}")


def comes_up(kind: Kind) -> bool:
    orders = Switchboard.inherited().orders()
    return kind in orders.odds and _die(orders.seed, kind).random() < orders.odds[kind]
