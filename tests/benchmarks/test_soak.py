"""The soak tells a leak from warming up and from a passing peak."""

import pytest

from benchmarks.soak.gauges import Gauge
from benchmarks.soak.level import compare


@pytest.mark.parametrize(
    ("values", "has_grown"),
    [
        ([100 + minute / 2 for minute in range(120)], True),
        ([min(200, 100 + 4 * minute) for minute in range(120)], False),
        ([400 if minute == 110 else 100 for minute in range(120)], False),
    ],
)
def test_only_steady_growth_is_missed(values, has_grown):
    (result,) = compare([{Gauge("Memory", "MB"): value} for value in values])
    assert result.is_missed == has_grown
