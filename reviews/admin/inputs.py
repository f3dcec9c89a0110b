"""Form fields that read lists, money and lengths of time as people type them."""

from decimal import Decimal
from typing import Any

from django import forms

from ..domain.amounts import parse_money
from ..domain.calendars import Calendar
from ..domain.durations import by_the_clock, minutes_in
from ..domain.words import counted, minutes_as_words
from ..rules.ladder import MAX_MINUTES


class Lines(forms.CharField):
    """A list, typed with one item on each line."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(widget=forms.Textarea({"rows": 5}), required=False, **kwargs)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(map(str, value)) if isinstance(value, list | tuple) else value

    def has_changed(self, initial: Any, data: Any) -> bool:
        return str(self.prepare_value(initial) or "").splitlines() != str(data or "").strip().splitlines()

    def clean(self, value: Any) -> list[Any]:
        lines = dict.fromkeys(filter(None, map(str.strip, super().clean(value).splitlines())))
        if any(len(line) > 200 for line in lines):
            raise forms.ValidationError("A line can have 200 characters at most.")
        return list(lines)


def money_in(text: str) -> tuple[Decimal, str]:
    try:
        return parse_money(text)
    except ValueError as error:
        raise forms.ValidationError(str(error)) from None


class Minutes(forms.CharField):
    """A length of time, such as "90 minutes", "4 h" or "2 days". A bare number is minutes."""

    calendar: Calendar | None = None
    """Whose working days "2 days" are, unless it is time by the clock."""

    def __init__(self, *, least: int = 1, most: int = MAX_MINUTES, is_clock_time: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._least = least
        self._most = most
        self._is_clock_time = is_clock_time

    def _in_words(self, minutes: int) -> str:
        return by_the_clock(minutes) if self._is_clock_time else minutes_as_words(minutes)

    def prepare_value(self, value: Any) -> Any:
        return (self._in_words(value) if value else "0") if isinstance(value, int) else value

    def clean(self, value: Any) -> int | None:
        if not (text := super().clean(value)):
            return None
        try:
            if self.calendar and not self._is_clock_time:
                minutes = minutes_in(text, day=self.calendar.minutes_a_day, days_a_week=len(self.calendar.days))
            else:
                minutes = minutes_in(text)
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None
        if not self._least <= minutes <= self._most:
            least = counted(self._least, "minute")
            raise forms.ValidationError(f"It must be from {least} to {self._in_words(self._most)}.")
        return minutes
