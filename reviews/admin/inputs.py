"""Form fields that read lists, money and lengths of time as people type them."""

import re
from decimal import Decimal
from typing import Any

from django import forms

from ..domain.amounts import parse_money
from ..domain.words import minutes_as_words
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
    """A length of time, such as "90 minutes", "4 hours" or "1h 30m". A bare number is minutes."""

    _PARTS = re.compile(
        r"(?:([0-9]{1,6}(?:\.[0-9]{1,2})?) ?h(?:ours?|rs?)?)? ?(?:([0-9]{1,7}) ?(?:m|mins?|minutes?)?)?"
    )

    def __init__(self, *, least: int = 1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._least = least

    def prepare_value(self, value: Any) -> Any:
        return (minutes_as_words(value) if value else "0") if isinstance(value, int) else value

    def clean(self, value: Any) -> int | None:
        if not (text := super().clean(value)):
            return None
        parts = self._PARTS.fullmatch(text.lower().replace(",", ""))
        if not parts or re.search(r",(?![0-9]{3})", text):
            raise forms.ValidationError("Write it in hours or minutes, like “4 hours” or “90 minutes”.")
        minutes = round(Decimal(parts[1] or 0) * 60) + int(parts[2] or 0)
        if not self._least <= minutes <= MAX_MINUTES:
            raise forms.ValidationError(f"It must be from {self._least} minutes to {minutes_as_words(MAX_MINUTES)}.")
        return minutes
