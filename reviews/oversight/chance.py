"""The dice behind probes, blind reviews and second looks. A reviewer must not be able to predict them."""

from collections.abc import Iterator
from contextlib import contextmanager
from random import Random, SystemRandom

_dice: list[Random] = [SystemRandom()]


def dice() -> Random:
    return _dice[-1]


def happens(percent: int) -> bool:
    return percent > 0 and dice().random() * 100 < percent


@contextmanager
def seeded(seed: int) -> Iterator[Random]:
    """For simulations, which must come out the same each time."""
    _dice.append(Random(seed))
    try:
        yield dice()
    finally:
        _dice.pop()
