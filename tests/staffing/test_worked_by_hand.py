"""The figures against cases that were worked out on paper, across both changes of the clocks."""

from datetime import date, time
from zoneinfo import ZoneInfo

import pytest
from django.utils import timezone

from reviews.domain.calendars import Calendar
from reviews.staffing.people_needed import needs_of_week, people_for
from reviews.staffing.queries.counting import RowKey
from reviews.staffing.queries.figures import WEEKDAYS, hours_for, plan_for, within_deadline
from reviews.staffing.team_days import hour_lengths
from reviews.staffing.waits import rounded_wait, wait_in_words

from ..probing import set_team


def named(week):
    """The hours of the week that have something in them, such as {"Sun 01": 2}."""
    return {f"{WEEKDAYS[hour // 24][:3]} {hour % 24:02}": count for hour, count in enumerate(week) if count}


def waits_in_minutes(total):
    return [each / 60 for each in (total.claim_median, total.claim_p90, total.decision_median, total.decision_p90)]


def test_the_night_that_the_clocks_go_back_in_london(world, office):
    """On Sunday 25 October 2026, 01:00 to 02:00 comes twice. The team never closes.

    Arrives         Claimed         Decided         To claim   To decision
    Sat 23:50 BST   Sun 00:10 BST   Sun 00:20 BST   20 min     30 min
    Sun 01:30 BST   Sun 01:10 GMT   Sun 01:20 GMT   40 min     50 min
    Sun 01:30 GMT   Sun 02:50 GMT   Sun 03:00 GMT   80 min     90 min, which is late
    Sun 23:30 GMT   Never. It arrives in the day's 25th hour.
    """
    office.handle(office.arrives("2026-10-24 22:50"), claimed="2026-10-24 23:10", decided="2026-10-24 23:20")
    office.handle(office.arrives("2026-10-25 00:30"), claimed="2026-10-25 01:10", decided="2026-10-25 01:20")
    late = office.arrives("2026-10-25 01:30")
    office.handle(late, claimed="2026-10-25 02:50", decided="2026-10-25 03:00", by=world.other_reviewer)
    office.arrives("2026-10-25 23:30")
    office.count("2026-10-26 09:00")

    week = hours_for(office.manager, office.team, RowKey(), days=7, now=timezone.now())
    assert named(week.arrivals) == {"Sat 23": 1, "Sun 01": 2, "Sun 23": 1}
    assert named(week.decisions) == {"Sun 00": 1, "Sun 01": 1, "Sun 03": 1}
    for total in (office.totals()["General"], office.totals("agent")["Payer"]):
        assert (total.arrivals, total.decisions, str(within_deadline(total))) == (4, 3, "2 of 4 (50%)")
        assert waits_in_minutes(total) == [40, 80, 50, 90]
        assert (total.ages, total.overdue) == ([0, 0, 1, 0, 0], 1)  # It has waited nine and a half hours.
    people = office.totals("person")
    assert {name: (str(within_deadline(total)), waits_in_minutes(total)) for name, total in people.items()} == {
        "reviewer1": ("2 of 2 (100%)", [30, 40, 40, 50]),
        "reviewer2": ("0 of 1 (0%)", [80, 80, 90, 90]),
    }
    theirs = hours_for(office.manager, office.team, RowKey(person_id=world.reviewer.pk), days=7, now=timezone.now())
    assert named(theirs.decisions) == {"Sun 00": 1, "Sun 01": 1}

    plan = plan_for(office.manager, office.team, days=7, now=timezone.now())
    assert (plan.handling_seconds, plan.deadline_minutes) == (600, 60)
    assert named(plan.arrivals) == {"Sat 23": 1, "Sun 01": 1, "Sun 23": 1}  # Two arrivals in two hours are one an hour.
    assert named(need and need.people for need in plan.needs) == {"Sat 23": 1, "Sun 01": 1, "Sun 23": 1}
    assert plan.unseen_weekdays == ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"]


def test_the_night_shift_on_which_the_clocks_go_forward_in_new_york(office):
    """On Sunday 14 March 2027, 02:00 to 03:00 is skipped. The team works from 22:00 to 06:00.

    Arrives         Claimed         Decided         To claim          To decision, in working time
    Sat 20:00 EST   Sat 22:20 EST   Sat 22:30 EST   20 min            30 min
    Sun 01:30 EST   Sun 03:10 EDT   Sun 03:20 EDT   40 min            50 min
    Sun 05:30 EDT   Sun 22:50 EDT   Sun 23:00 EDT   30 + 50 = 80 min  90 min, which is late
    Mon 00:10 EDT   Not yet. That is 23 hours and 10 minutes after Sunday began.
    """
    set_team(time_zone="America/New_York", opens=time(22), closes=time(6))
    office.handle(office.arrives("2027-03-14 01:00"), claimed="2027-03-14 03:20", decided="2027-03-14 03:30")
    office.handle(office.arrives("2027-03-14 06:30"), claimed="2027-03-14 07:10", decided="2027-03-14 07:20")
    office.handle(office.arrives("2027-03-14 09:30"), claimed="2027-03-15 02:50", decided="2027-03-15 03:00")
    office.arrives("2027-03-15 04:10")
    office.count("2027-03-15 04:40")

    week = hours_for(office.manager, office.team, RowKey(), days=7, now=timezone.now())
    assert named(week.arrivals) == {"Sat 20": 1, "Sun 01": 1, "Sun 05": 1, "Mon 00": 1}
    assert named(week.decisions) == {"Sat 22": 1, "Sun 03": 1, "Sun 23": 1}
    total = office.totals()["General"]
    assert (str(within_deadline(total)), waits_in_minutes(total)) == ("2 of 3 (67%)", [40, 80, 50, 90])
    assert (total.ages, total.overdue) == ([1, 0, 0, 0, 0], 0)

    # What came at 20:00 is the work of the shift's first hour. Monday is not over, so it is left out.
    plan = plan_for(office.manager, office.team, days=7, now=timezone.now())
    assert named(need and need.reviews_an_hour for need in plan.needs) == {"Sat 22": 1, "Sun 01": 1, "Sun 05": 1}
    assert plan.person_hours == 3


@pytest.mark.parametrize(
    ("zone", "day", "unusual"),
    [
        ("Europe/London", date(2026, 10, 25), {1: 2}),
        ("Europe/London", date(2027, 3, 28), {1: 0}),
        ("Europe/London", date(2027, 3, 29), {}),
        ("America/Santiago", date(2026, 9, 6), {0: 0}),  # It has no midnight.
        ("Australia/Lord_Howe", date(2026, 10, 4), {2: 0.5}),
    ],
)
def test_an_hour_on_the_clock_lasts_as_long_as_it_really_did(zone, day, unusual):
    assert {hour: length for hour, length in enumerate(hour_lengths(day, ZoneInfo(zone))) if length != 1} == unusual


@pytest.mark.parametrize(
    ("reviews_an_hour", "deadline_minutes", "people"),
    [
        (0, 60, 0),
        # A load of 2. With 3 people, 4/9 wait, and 4/9 * e⁻¹ = 16% wait over 10 minutes. With 4, 4/23 * e⁻² = 2.4%.
        (12, 20, 4),
        (12, 40, 3),  # 4/9 * e⁻³ = 2.2%
        (12, 5, 6),  # Nobody may wait at all. With 5 people 4/67 = 6.0% do, and with 6, 2/111 = 1.8%.
        (5.4, 6000, 2),  # One person would be in time, but 90% busy.
        (6000, 240, 1177),  # A load of 1,000, over 0.85.
    ],
)
def test_the_people_for_reviews_of_ten_minutes(reviews_an_hour, deadline_minutes, people):
    assert people_for(reviews_an_hour, handling_seconds=600, deadline_minutes=deadline_minutes) == people


def test_a_weekends_arrivals_are_shared_over_mondays_first_deadline():
    """60 arrive on Saturday, and are due two working hours after 09:30 on Monday: half a review a minute."""
    weekdays = Calendar(ZoneInfo("UTC"), frozenset(range(5)), time(9, 30), time(17))
    arrivals = [0.0] * 168
    arrivals[5 * 24 + 12] = 60
    arrivals[10] = 6
    needs = needs_of_week(arrivals, weekdays, handling_seconds=600, deadline_minutes=120)
    assert named(need and need.reviews_an_hour for need in needs) == {"Mon 09": 30, "Mon 10": 36, "Mon 11": 15}
    # Loads of 5, 6 and 2.5, each over 0.85 and rounded up.
    assert named(need and need.people for need in needs) == {"Mon 09": 6, "Mon 10": 8, "Mon 11": 3}
    assert (needs[8], needs[9].open_minutes, needs[17]) == (None, 30, None)


@pytest.mark.parametrize(
    ("seconds", "shown"), [(119, "119 s"), (179, "2 min"), (7199, "119 min"), (10_799, "2 h 50 min"), (180_001, "50 h")]
)
def test_a_wait_is_rounded_down_and_shown_in_full(seconds, shown):
    assert wait_in_words(rounded_wait(seconds)) == shown
