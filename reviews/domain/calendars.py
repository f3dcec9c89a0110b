"""A team's working time. Minutes are counted as they really pass, so a clock change adds or takes none."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from zoneinfo import ZoneInfo

import holidays

_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Calendar:
    zone: ZoneInfo
    days: frozenset[int]
    """Monday is 0. There is at least one."""
    opens: time
    closes: time
    """If it is not later than `opens`, the shift ends on the next day."""
    region: str = ""
    """Whose public holidays it keeps: a country, or one with a subdivision, such as GB-ENG."""
    closed_on: frozenset[date] = frozenset()

    @property
    def minutes_a_day(self) -> int:
        """The length of a shift, on a day when the clocks do not change."""
        length = datetime.combine(date.min, self.closes) - datetime.combine(date.min, self.opens)
        return (length % _DAY or _DAY) // timedelta(minutes=1)

    def add(self, start: datetime, minutes: float) -> datetime:
        """The first moment by which this many working minutes have passed."""
        assert self.days
        left = timedelta(minutes=minutes)
        at = start.astimezone(UTC)
        day = start.astimezone(self.zone).date() - _DAY  # Yesterday's shift may still be running.
        while left:
            if self.works_on(day):
                opens, closes = self._shift(day)
                if closes > (begins := max(at, opens)):
                    worked = min(left, closes - begins)
                    at = begins + worked
                    left = left - worked
            day += _DAY
        return at

    def minutes_between(self, start: datetime, end: datetime) -> float:
        """The working minutes from one moment to another. Zero if the second is no later."""
        worked = timedelta(0)
        day = start.astimezone(self.zone).date() - _DAY
        while day <= end.astimezone(self.zone).date():
            if self.works_on(day):
                opens, closes = self._shift(day)
                worked += max(min(closes, end) - max(opens, start), timedelta(0))
            day += _DAY
        return worked / timedelta(minutes=1)

    def works_on(self, day: date) -> bool:
        is_holiday = bool(self.region) and day in _holidays(self.region, day.year)
        return day.weekday() in self.days and day not in self.closed_on and not is_holiday

    def _shift(self, day: date) -> tuple[datetime, datetime]:
        last_day = day if self.closes > self.opens else day + _DAY
        opens = datetime.combine(day, self.opens, self.zone)
        closes = datetime.combine(last_day, self.closes, self.zone)
        return opens.astimezone(UTC), closes.astimezone(UTC)


@cache
def _holidays(region: str, year: int) -> frozenset[date]:
    country, _, subdivision = region.partition("-")
    return frozenset(holidays.country_holidays(country, subdiv=subdivision or None, years=year))


def check_region(region: str, *, year: int) -> None:
    """Raise ValueError unless this names a whole set of public holidays."""
    country, _, subdivision = region.partition("-")
    known = holidays.list_supported_countries()
    if country not in known:
        raise ValueError(f"“{country}” is not a country code with known holidays. Write one such as GB-ENG, IE or US.")
    if subdivision and subdivision not in known[country]:
        raise ValueError(f"The parts of {country} are: {', '.join(known[country]) or 'none'}.")
    if not subdivision and _every_part_has_more(country, known[country], year):
        names = holidays.country_holidays(country).get_subdivision_aliases()
        parts = [f"{country}-{part} ({names[part][0]})" if names.get(part) else f"{country}-{part}" for part in names]
        raise ValueError(f"Every part of {country} has holidays of its own, so name one: {', '.join(parts)}.")


def _every_part_has_more(country: str, parts: Sequence[str], year: int) -> bool:
    """Whether the country's list is complete nowhere, as GB's is: it lacks Easter Monday and the August holiday."""
    shared = _holidays(country, year)
    return bool(parts) and all(_holidays(f"{country}-{part}", year) - shared for part in parts)
