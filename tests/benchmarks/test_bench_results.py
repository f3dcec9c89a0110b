import pytest

from benchmarks.speed.results import Result, percentile, table


@pytest.mark.parametrize(
    ("result", "verdict"),
    [
        (Result("Slower", 61, 10, "ms", most=6), "**missed**"),
        (Result("Just in time", 60, 10, "ms", most=6), "met"),
        (Result("Fewer", 19, 20, "/s", least=1), "**missed**"),
        (Result("Claimed twice", 1, None, "", most=0), "**missed**"),
        (Result("No target", 5, None, "s"), ""),
    ],
)
def test_a_missed_target_is_printed_as_missed(result, verdict):
    assert table([result]).splitlines()[-1].split("|")[-2].strip() == verdict


def test_a_percentile_is_one_of_the_samples():
    assert [percentile(range(200, 0, -1), percent) for percent in (50, 95, 100)] == [100, 190, 200]
