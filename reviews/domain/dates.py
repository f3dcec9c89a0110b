"""Moving the dates that are written in a text, each in its own spelling."""

import calendar
import re
from datetime import date, timedelta

from .values import Json

_MONTHS = list(calendar.month_name)[1:]
_WEEKDAYS = list(calendar.day_name)
_MONTH = "|".join([*_MONTHS, *(name[:3] for name in _MONTHS)])
_WEEKDAY = rf"(?:(?P<weekday>{'|'.join([*_WEEKDAYS, *(name[:3] for name in _WEEKDAYS)])}),? )?"
_DAY = r"(?P<day>\d\d?)(?P<ordinal>st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_SPELLINGS = [
    re.compile(pattern)
    for pattern in (
        rf"(?<![\w-]){_YEAR}-(?P<month>\d\d)-(?P<day>\d\d)(?![\d-])",
        rf"(?<![\w./])(?P<day>\d\d?)(?P<mark>[./])(?P<month>\d\d?)(?P=mark){_YEAR}(?![\w/])",
        rf"\b{_WEEKDAY}{_DAY} (?P<month>{_MONTH})\b(?:,? {_YEAR}\b)?",
        rf"(?<!\d )(?<!\d(?:st|nd|rd|th) )\b{_WEEKDAY}(?P<month>{_MONTH}) {_DAY}\b(?![.,:]\d)(?:,? {_YEAR}\b)?",
    )
]
_ANY_LEAP_YEAR = 2024


def moved(value: Json, days: int) -> Json:
    """The value with each date in its texts this many days later."""
    if isinstance(value, dict):
        return {key: moved(item, days) for key, item in value.items()}
    if isinstance(value, list):
        return [moved(item, days) for item in value]
    if isinstance(value, str) and days:
        for spelling in _SPELLINGS:
            value = spelling.sub(lambda found: _written_later(found, days), value)
    return value


def _written_later(found: re.Match[str], days: int) -> str:
    month = found["month"]
    number = int(month) if month.isdigit() else [name[:3] for name in _MONTHS].index(month[:3]) + 1
    try:
        day = date(int(found["year"] or _ANY_LEAP_YEAR), number, int(found["day"])) + timedelta(days)
    except ValueError:
        return found[0]
    text = found[0]
    parts = _parts_of(day, found.groupdict(""), days)
    for name in sorted(parts, key=found.start, reverse=True):
        text = text[: found.start(name) - found.start()] + parts[name] + text[found.end(name) - found.start() :]
    return text


def _parts_of(day: date, written: dict[str, str], days: int) -> dict[str, str]:
    """The day's parts, spelt as the written ones are."""
    month = written["month"]
    is_padded = month.isdigit() and len(month) == len(written["day"]) == 2
    parts = {"year": str(day.year), "day": f"{day.day:02}" if is_padded else str(day.day)}
    if month.isdigit():
        parts["month"] = f"{day.month:02}" if is_padded else str(day.month)
    else:
        parts["month"] = _like(month, _MONTHS[day.month - 1], _MONTHS)
    if weekday := written.get("weekday"):
        before = [name[:3] for name in _WEEKDAYS].index(weekday[:3])
        parts["weekday"] = _like(weekday, _WEEKDAYS[(before + days) % 7], _WEEKDAYS)
    parts["ordinal"] = "th" if 11 <= day.day <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    return {name: text for name, text in parts.items() if written.get(name)}


def _like(written: str, name: str, full_names: list[str]) -> str:
    return name if written in full_names else name[:3]
