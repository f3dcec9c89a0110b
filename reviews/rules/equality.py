"""Whether a value is one of a condition's items. A near miss is neither, lest it slip past a deny."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from ..domain.values import Json, as_text
from .lookalikes import skeletons
from .numbers import number_in

_CODE = re.compile("[A-Z]{1,3}")
_TRUTHS = frozenset({"true", "false"})


def is_one_of(found: Json, items: tuple[str, ...]) -> bool | None:
    """None for a near miss, such as “Acme ”, and for a value of another type."""
    known = _known(items)
    if isinstance(found, bool):
        is_match = as_text(found) in known.lower
        is_doubtful = not known.lower <= _TRUTHS
    elif isinstance(found, int | float):
        is_match = number_in(found) in known.numbers
        is_doubtful = not known.are_numbers
    elif isinstance(found, str):
        is_match = found in known.exact
        is_doubtful = number_in(found.strip()) in known.numbers or _looks_like_one(found, known)
    else:
        return None
    return None if is_doubtful and not is_match else is_match


@dataclass(frozen=True)
class _Known:
    exact: frozenset[str]
    lower: frozenset[str]
    skeletons: frozenset[str]
    numbers: frozenset[Decimal]
    are_numbers: bool


def _looks_like_one(text: str, known: _Known) -> bool:
    if _CODE.fullmatch(text):  # LT is a country of its own, and no disguise of IT.
        return text.lower() in known.lower
    return not known.skeletons.isdisjoint(skeletons(text))


@lru_cache(maxsize=1024)
def _known(items: tuple[str, ...]) -> _Known:
    numbers = [number for item in items if (number := number_in(item)) is not None]
    return _Known(
        exact=frozenset(items),
        lower=frozenset(item.lower() for item in items),
        skeletons=frozenset(each for item in items for each in skeletons(item)),
        numbers=frozenset(numbers),
        are_numbers=len(numbers) == len(items),
    )
