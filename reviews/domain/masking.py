"""Masking personal details in text that leaves the product: logs and exported cases.

Patterns find details that have a shape. A name has none, so it is masked only where the caller knows it.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

# In this order, because a later pattern would match a part of an earlier one.
SHAPES = {
    "email": re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,6}"),
    "iban": re.compile(r"\b[A-Z]{2}\d{2}(?: ?[A-Z0-9]{4}){3,7}(?: ?[A-Z0-9]{1,3})?\b"),
    "card": re.compile(r"(?<![\w.-])\d{4}(?:[ -]?\d{4}){2}[ -]?\d{3,4}(?![\w-])"),
    "phone": re.compile(r"(?<![\w.-])(?:\+\d{1,3}[ -]?|0)\d{2,4}[ -]?\d{3,4}[ -]?\d{3,4}(?![\w-])"),
    "sort code": re.compile(r"(?<![\w.-])\d{2}-\d{2}-\d{2}(?![\w-])"),
    "account": re.compile(r"(?<![\w.£$€-])\d{8}(?![\w-]|\.\d)"),
    "insurance number": re.compile(r"\b[A-Z]{2} ?\d{2} ?\d{2} ?\d{2} ?[A-D]\b"),
    "postcode": re.compile(r"\b[A-Z]{1,2}\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{2}\b"),
}
_MASK = re.compile(rf"\[(?:{'|'.join(SHAPES)}|name)\]")


def mask_text(text: str, known: Iterable[str] = ()) -> str:
    """Each detail becomes its kind in square brackets. `known` holds names, and anything else with no shape."""
    for kind, shape in SHAPES.items():
        text = shape.sub(f"[{kind}]", text)
    if (names := whole_words(known)) is not None:
        text = names.sub("[name]", text)
    return text


def whole_words(phrases: Iterable[str]) -> re.Pattern[str] | None:
    """Matches any of the phrases, the longest first, in any case."""
    return _compiled(tuple(phrases))


@lru_cache(maxsize=1)  # It is asked again for each text of one case.
def _compiled(phrases: tuple[str, ...]) -> re.Pattern[str] | None:
    longest_first = sorted({phrase.strip() for phrase in phrases} - {""}, key=lambda phrase: (-len(phrase), phrase))
    if not longest_first:
        return None
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, longest_first))})(?!\w)", re.IGNORECASE)


def has_masks(text: str) -> bool:
    return _MASK.search(text) is not None


def fits(masked: str, text: str) -> bool:
    """Whether the text could be what was masked."""
    first, *middle, last = _MASK.split(masked)
    if not (text.startswith(first) and text.endswith(last)):
        return False
    at = len(first)
    for part in middle:
        if (at := text.find(part, at + 1)) < 0:
            return False
        at += len(part)
    return at < len(text) - len(last)
