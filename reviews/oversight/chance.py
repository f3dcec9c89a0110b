"""The randomness behind probes, blind reviews and second looks. A reviewer must not be able to predict it."""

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
    """Seed the randomness inside this block, for simulations that must repeat."""
    _dice.append(Random(seed))
    try:
        yield dice()
    finally:
        _dice.pop()
