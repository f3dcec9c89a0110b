from statistics import median

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviews.domain.durations import histogram_of, median_of


@given(st.lists(st.integers(0, 119), min_size=1))
def test_the_median_of_short_times_is_exact(times):
    assert median_of(sum(map(histogram_of, times))) == median(times)


@pytest.mark.parametrize(("seconds", "kept"), [(120, 120), (179, 120), (3599, 3540), (7300, 7200), (10**7, 43200)])
def test_a_longer_time_is_rounded_down_to_its_minute_or_hour(seconds, kept):
    assert median_of(histogram_of(seconds)) == kept


def test_a_full_bucket_does_not_spill_into_the_next():
    assert median_of(99_999_999 * histogram_of(5) + histogram_of(100)) == 5


def test_no_times_have_no_median():
    assert median_of(0) is None
