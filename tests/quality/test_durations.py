from collections import Counter
from statistics import median

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviews.quality.queries.counting import rounded_seconds
from reviews.quality.queries.figures import median_of


def counted(*times):
    return Counter(str(rounded_seconds(seconds)) for seconds in times)


@given(st.lists(st.integers(0, 119), min_size=1))
def test_the_median_of_short_times_is_exact(times):
    assert median_of([counted(*times[::2]), counted(*times[1::2])]) == median(times)


@pytest.mark.parametrize(("seconds", "kept"), [(120, 120), (179, 120), (3599, 3540), (7300, 7200), (10**7, 43200)])
def test_a_longer_time_is_rounded_down_to_its_minute_or_hour(seconds, kept):
    assert median_of([counted(seconds)]) == kept


def test_the_median_of_very_many_times_is_found_from_their_counts():
    assert median_of([{"5": 99_999_999}, {"100": 1}]) == 5


def test_no_times_have_no_median():
    assert median_of([{}]) is None
