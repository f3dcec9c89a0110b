from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviews.domain.calendars import Calendar, check_region
from reviews.rules.ladder import Ladder

LONDON = ZoneInfo("Europe/London")
WEEKDAYS, EVERY_DAY = frozenset(range(5)), frozenset(range(7))
OFFICE = Calendar(LONDON, WEEKDAYS, time(9), time(17, 30), "GB-ENG")
NIGHTS = Calendar(LONDON, EVERY_DAY, time(22), time(6))


@pytest.mark.parametrize(
    ("calendar", "start", "hours", "due"),
    [
        # Good Friday, a clock change and Easter Monday all lie between.
        (OFFICE, "2027-03-25 17:00", 4, "2027-03-30 12:30"),
        (OFFICE, "2026-04-02 17:00", 4, "2026-04-07 12:30"),
        (Calendar(LONDON, WEEKDAYS, time(9), time(17, 30), "GB-SCT"), "2026-04-02 17:00", 4, "2026-04-06 12:30"),
        (OFFICE, "2026-12-24 13:30", 4, "2026-12-24 17:30"),
        (OFFICE, "2026-12-24 19:00", 1, "2026-12-29 10:00"),
        (NIGHTS, "2027-03-27 22:00", 8, "2027-03-28 23:00"),  # That night has seven hours.
        (NIGHTS, "2026-10-24 22:00", 9, "2026-10-25 06:00"),  # And that one has nine.
    ],
)
def test_deadlines_count_working_time(calendar, start, hours, due):
    found = calendar.add(datetime.fromisoformat(start).replace(tzinfo=LONDON), hours * 60)
    assert f"{found.astimezone(LONDON):%Y-%m-%d %H:%M}" == due


ZONES = st.sampled_from(["Europe/London", "America/New_York", "Australia/Lord_Howe", "Asia/Kolkata"]).map(ZoneInfo)
# No zone here changes its clocks at these times, so "is this moment in a shift?" has one answer.
CLOCKS = st.sampled_from([time(0), time(6), time(9), time(17, 30), time(22)])
CALENDARS = st.builds(
    Calendar, ZONES, st.frozensets(st.integers(0, 6), min_size=1), CLOCKS, CLOCKS, st.sampled_from(["", "GB-ENG", "US"])
)
CHANGES = [
    date(2027, 3, 12),
    date(2027, 3, 25),
    date(2027, 4, 2),
    date(2026, 10, 1),
    date(2026, 10, 23),
    date(2026, 12, 23),
]
STARTS = st.builds(
    lambda day, steps: datetime.combine(day, time(0), UTC) + timedelta(minutes=30 * steps),
    st.sampled_from(CHANGES),
    st.integers(0, 200),
)


def is_working(calendar, moment):
    local = moment.astimezone(calendar.zone)
    if calendar.opens < calendar.closes:
        return calendar.works_on(local.date()) and calendar.opens <= local.time() < calendar.closes
    if local.time() >= calendar.opens:
        return calendar.works_on(local.date())
    return local.time() < calendar.closes and calendar.works_on(local.date() - timedelta(days=1))


@given(CALENDARS, STARTS, st.integers(1, 40))
def test_adding_agrees_with_walking_the_clock(calendar, start, half_hours):
    at, left = start, half_hours
    while left:
        left, at = left - is_working(calendar, at), at + timedelta(minutes=30)
    assert calendar.add(start, 30 * half_hours) == at


@given(CALENDARS, STARTS, st.integers(0, 2000), st.integers(0, 2000))
def test_adding_in_two_steps_is_adding_once(calendar, start, first, second):
    assert calendar.add(calendar.add(start, first), second) == calendar.add(start, first + second)


@given(ZONES, STARTS, st.integers(0, 10_000))
def test_a_team_that_never_closes_counts_plain_minutes(zone, start, minutes):
    assert Calendar(zone, EVERY_DAY, time(0), time(0)).add(start, minutes) == start + timedelta(minutes=minutes)


@pytest.mark.parametrize(("region", "cause"), [("England", "not a country code"), ("GB-XX", "ENG")])
def test_an_unknown_region_is_refused(region, cause):
    with pytest.raises(ValueError, match=cause):
        check_region(region, year=2027)


def test_escalation_steps_keep_their_order_and_a_short_review_is_reminded_half_way():
    assert Ladder(backup_after=None, decline_after=90).times(20) == {"remind": 10, "escalate": 80, "decline": 110}
    with pytest.raises(ValueError, match="in order"):
        Ladder(decline_after=5)
