"""Masking personal details in text that leaves the product: logs and exported cases.

Patterns find details that have a pattern. A name has none, so it is masked only where the caller knows it.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from .personal_patterns import DETAIL_PATTERNS

LEFT_OUT = "[text]"
"""What stands for free text that has been left out."""
MASK = re.compile(rf"\[(?:{'|'.join(dict.fromkeys(pattern.kind for pattern in DETAIL_PATTERNS))}|name|text)\]")


def mask_text(text: str, known: Iterable[str] = ()) -> str:
    """Replace each personal detail with its kind in square brackets. `known` holds names, which no pattern finds."""
    for pattern in DETAIL_PATTERNS:
        text, _ = pattern.replace(text, f"[{pattern.kind}]")
    if (names := whole_words(known)) is not None:
        text = names.sub("[name]", text)
    return text


def whole_words(phrases: Iterable[str]) -> re.Pattern[str] | None:
    """A pattern that matches any of the phrases, the longest first, in any case."""
    return _compiled(tuple(phrases))


@lru_cache(maxsize=1)  # It is asked again for each text of one case.
def _compiled(phrases: tuple[str, ...]) -> re.Pattern[str] | None:
    longest_first = sorted({phrase.strip() for phrase in phrases} - {""}, key=lambda phrase: (-len(phrase), phrase))
    if not longest_first:
        return None
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, longest_first))})(?!\w)", re.IGNORECASE)


def has_masks(text: str) -> bool:
    return MASK.search(text) is not None


def fits(masked: str, text: str) -> bool:
    """Whether the text could be what was masked."""
    first, *middle, last = MASK.split(masked)
    if not (text.startswith(first) and text.endswith(last)):
        return False
    at = len(first)
    for part in middle:
        if (at := text.find(part, at + 1)) < 0:
            return False
        at += len(part)
    return at < len(text) - len(last)
