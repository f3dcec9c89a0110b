"""Laying the week's 168 hours out as a table: a row for each hour of the day, and a column for each weekday."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

CLOCK_HOURS = [f"{hour:02}:00" for hour in range(24)]
_SHADES = 4


@dataclass(frozen=True)
class Cell:
    text: str
    """Empty for an hour that has no figure."""
    shade: int
    """From 0 for nothing to 4 for the most."""


def grid_of(week: Sequence[int | None], *, most: int) -> dict[str, list[Cell]]:
    """Each hour of the day with its seven cells, shaded against `most`."""

    def cell(count: int | None) -> Cell:
        if count is None:
            return Cell("", 0)
        return Cell(f"{count:,}", ceil(_SHADES * count / max(most, 1)))

    return {name: [cell(count) for count in week[hour::24]] for hour, name in enumerate(CLOCK_HOURS)}


def by_hour(week: Sequence[int]) -> list[int]:
    return [sum(week[hour::24]) for hour in range(24)]


def by_weekday(week: Sequence[int]) -> list[int]:
    return [sum(week[start : start + 24]) for start in range(0, len(week), 24)]
