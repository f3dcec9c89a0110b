"""A histogram of times to decide, written as one long number, so that SQL's `sum` adds histograms together.

Each run of eight digits counts one bucket. Buckets are as fine as the pages write a time: seconds up to two minutes,
then minutes, and from an hour on, hours.
"""

from bisect import bisect_left, bisect_right
from decimal import Decimal
from itertools import accumulate

_STARTS = (*range(120), *range(120, 3600, 60), *range(3600, 13 * 3600, 3600))
_WIDTH = 8


def histogram_of(seconds: int) -> int:
    return int(10 ** (_WIDTH * (bisect_right(_STARTS, seconds) - 1)))


def median_of(histogram: int | Decimal) -> float | None:
    digits = f"{Decimal(histogram):f}"
    so_far = list(accumulate(int(digits[max(0, end - _WIDTH) : end]) for end in range(len(digits), 0, -_WIDTH)))
    if not (total := so_far[-1]):
        return None
    return sum(_STARTS[bisect_left(so_far, rank)] for rank in ((total + 1) // 2, total // 2 + 1)) / 2
