"""Whether a series of readings stayed level."""

from collections.abc import Iterator, Sequence
from statistics import median

from ..speed.results import Result
from .gauges import Reading

MOST_GROWTH = 1.1


def compare(readings: Sequence[Reading]) -> Iterator[Result]:
    """Each gauge's median in the last quarter, beside that in the second. The first quarter is for warming up."""
    quarter = len(readings) // 4
    for gauge in sorted(readings[-1]):
        early = median(reading[gauge] for reading in readings[quarter : 2 * quarter])
        late = median(reading[gauge] for reading in readings[-quarter:])
        yield Result(gauge.name, late, early, gauge.unit, most=MOST_GROWTH)
