"""How many people each hour of an ordinary week needs, by the Erlang C formula. The page states the method."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from math import exp

from ..domain.calendars import Calendar
from ..domain.durations import DAY

TARGET_PERCENT = 95
"""The share of reviews that is to be decided within the deadline."""
BUSIEST_PERCENT = 85
"""The most of their time that people are taken to spend holding reviews."""

_MINUTES_A_WEEK = 7 * DAY


@dataclass(frozen=True)
class Need:
    """One working hour of the week."""

    open_minutes: int
    reviews_an_hour: float
    """The rate while the team is open, with this hour's share of what arrived while it was closed."""
    people: int


def needs_of_week(
    arrivals: Sequence[float], calendar: Calendar, *, handling_seconds: float, deadline_minutes: int
) -> list[Need | None]:
    """The need in each of the 168 hours from Monday 00:00, given their mean arrivals. None where the team is closed."""
    is_open = _open_minutes(calendar)
    work = _work_by_minute(arrivals, is_open, deadline_minutes)
    needs: list[Need | None] = []
    for start in range(0, _MINUTES_A_WEEK, 60):
        open_minutes = sum(is_open[start : start + 60])
        if not open_minutes:
            needs.append(None)
            continue
        # Rounded, so that the error of adding up sixtieths cannot tip an exact load into another person.
        rate = round(sum(work[start : start + 60]) * 60 / open_minutes, 9)
        people = people_for(rate, handling_seconds=handling_seconds, deadline_minutes=deadline_minutes)
        needs.append(Need(open_minutes, rate, people))
    return needs


def people_for(reviews_an_hour: float, *, handling_seconds: float, deadline_minutes: int) -> int:
    """The fewest people who meet the target without being too busy. A review must be claimed in time to be handled."""
    load = reviews_an_hour * handling_seconds / 3600
    if not load:
        return 0
    longest_wait = max(60 * deadline_minutes - handling_seconds, 0)
    people = 0
    all_busy = 1.0  # Erlang B, from which Erlang C follows without any large power or factorial.
    while True:
        people += 1
        all_busy = load * all_busy / (people + load * all_busy)
        if 100 * load > BUSIEST_PERCENT * people:
            continue
        must_wait = people * all_busy / (people - load * (1 - all_busy))
        too_late = must_wait * exp(-(people - load) * longest_wait / handling_seconds)
        if 100 * (1 - too_late) >= TARGET_PERCENT:
            return people


def _open_minutes(calendar: Calendar) -> list[bool]:
    """Whether the team works in each minute of a week with no holiday."""
    opens = 60 * calendar.opens.hour + calendar.opens.minute
    is_open = [False] * _MINUTES_A_WEEK
    for weekday in calendar.days:
        start = weekday * DAY + opens
        for minute in range(start, start + calendar.minutes_a_day):
            is_open[minute % _MINUTES_A_WEEK] = True
    return is_open


def _work_by_minute(arrivals: Sequence[float], is_open: Sequence[bool], deadline_minutes: int) -> list[float]:
    """The reviews to handle in each minute. What arrives out of hours is due a deadline after the team opens."""
    working = [minute for minute in range(_MINUTES_A_WEEK) if is_open[minute]]
    shared_over = min(deadline_minutes, len(working))
    work = [0.0] * _MINUTES_A_WEEK
    for place, minute in enumerate(working):
        work[minute] += arrivals[minute // 60] / 60
        if waiting := _arrived_while_closed(arrivals, is_open, until=minute):
            for later in islice(cycle(working), place, place + shared_over):
                work[later] += waiting / shared_over
    return work


def _arrived_while_closed(arrivals: Sequence[float], is_open: Sequence[bool], *, until: int) -> float:
    """What arrived in the closed time just before this minute. A negative index reaches back into the week before."""
    waiting = 0.0
    minute = until - 1
    while not is_open[minute]:
        waiting += arrivals[minute // 60] / 60
        minute -= 1
    return waiting
