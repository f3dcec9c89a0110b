import pytest

from reviews.domain.durations import by_the_clock, minutes_in

SAID = {
    90: ["90", "90 minutes", "90min", "1h30", "1 h 30 m", "1.5 h", "1,5 hours", "1:30", "an hour and a half"],
    30: ["half an hour", "0.5h", " 30  MINS. "],
    240: ["4 h", "4h", "4 Hours", "four hours", "4\u00a0hrs"],
    1440: ["a day", "1,440 minutes", "24h"],
    2880: ["2 days", "2d", "two working days"],
    3600: ["2 and a half days", "2 days, 12 hours", "2 days and 12 h"],
    10080: ["1 week", "7 days"],
}


@pytest.mark.parametrize("minutes", SAID)
def test_a_duration_is_read_as_people_say_it(minutes):
    assert {text: minutes_in(text) for text in SAID[minutes]} == dict.fromkeys(SAID[minutes], minutes)
    assert minutes_in(by_the_clock(minutes)) == minutes


@pytest.mark.parametrize(
    "text", ["", "soon", "-4 h", "1 month", "1 day 4", "4 h 5 h", "1.500 h", "4 4", "2 4 h", "1, 5 h", "٤ h", "9" * 99]
)
def test_an_unclear_duration_is_refused(text):
    with pytest.raises(ValueError, match="like “90 minutes”"):
        minutes_in(text)


def test_a_day_and_a_week_can_be_working_ones():
    assert [minutes_in(text, day=480, days_a_week=5) for text in ("2 days", "1 week", "9 h")] == [960, 2400, 540]
