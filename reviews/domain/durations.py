"""Lengths of time as people say them: "2 days", "4 h", "1 hour and 30 minutes"."""

import re
from decimal import Decimal

from .words import counted, minutes_as_words

DAY = 24 * 60
_UNITS = {
    **dict.fromkeys(("", "m", "min", "mins", "minute", "minutes"), "minute"),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), "hour"),
    **dict.fromkeys(("d", "day", "days"), "day"),
    **dict.fromkeys(("w", "wk", "wks", "week", "weeks"), "week"),
}
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_SPELLINGS = (
    (r"(?<=\d),(?=\d{3}\b)", ""),
    (r"(?<=\d),(?=\d\d?(?!\d))", "."),
    (r"^(\d+):([0-5]\d)(?: ?h[a-z]*)?$", r"\1h\2"),
    (r"\bhalf an?\b", "0.5"),
    (r"\ban?\b", "1"),
    *((rf"\b{word}\b", str(number)) for number, word in enumerate(_NUMBERS, 1)),
    (r"(\d+) and 1 half\b", r"\1.5"),
    (r"(\d+) ?([a-z]+) and 1 half$", r"\1.5 \2"),
    (r"\b(?:and|working|business)\b|,|\.$", " "),
)
_PART = re.compile(r"\s*([0-9]{1,7}(?:\.[0-9]{1,2})?)(?![0-9.])\s*([a-z]*)\s*")
_LONGEST = 60


def minutes_in(text: str, *, day: int = DAY, days_a_week: int = 7) -> int:
    """Read a length of time. A bare number is minutes. `day` is how many minutes a day has. Raises ValueError."""
    sizes = {"minute": 1, "hour": 60, "day": day, "week": days_a_week * day}
    parts = _parts_of(" ".join(text.lower().split())) if len(text) <= _LONGEST else {}
    if not parts:
        raise ValueError("Write it in minutes, hours, days or weeks, like “90 minutes”, “4 h” or “2 days”.")
    return round(sum(number * sizes[unit] for unit, number in parts.items()))


def _parts_of(text: str) -> dict[str, Decimal]:
    """How many of each unit the text says. Empty if it is unclear."""
    for written, meant in _SPELLINGS:
        text = re.sub(written, meant, text)
    parts: dict[str, Decimal] = {}
    for number, word in _PART.findall(text):
        unit = _UNITS.get(word)
        # "1 h 30" has minutes, and "1 day 4" could have anything.
        if unit is None or unit in parts or "minute" in parts or (parts and not word and "hour" not in parts):
            return {}
        parts[unit] = Decimal(number)
    return {} if _PART.sub("", text).strip() else parts


def by_the_clock(minutes: int) -> str:
    """A length of time in words, in which a day is 24 hours. Working time is told in hours, as teams' days differ."""
    return counted(minutes // DAY, "day") if minutes > DAY and not minutes % DAY else minutes_as_words(minutes)
