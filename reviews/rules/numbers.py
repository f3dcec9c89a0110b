"""Finding the numbers among an action's arguments, however they are nested or written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from babel.numbers import is_currency

from ..domain.amounts import UnreadableNumber, parse_number
from ..domain.mappings import MISSING
from ..domain.values import Json
from ..domain.words import words_of

EVERY_ITEM = "*"
CURRENCY_WORDS = {"euro": "EUR", "euros": "EUR", "pound": "GBP", "pounds": "GBP", "dollar": "USD", "dollars": "USD"}
MINOR_UNIT_WORDS = frozenset({"cents", "cent", "pence", "pennies", "minor"})
_MONEY_WORD = re.compile(
    "(amount|amt|balance|bonus|budget|charge|compensation|cost|credit|debit|deposit|discount|fee|fund|limit|loan|money"
    "|pay|payment|payout|premium|price|principal|refund|salary|spend|subtotal|sum|total|value|wage)s?"
)
# These are currency codes too, but in a name they are nearly always English.
_ORDINARY_WORDS = frozenset({"all", "top", "try", "cup", "pen", "mad", "gel", "sos", "bob", "mop", "std", "sit", "rub"})
_LONGEST_NUMBER = 100
_PLAIN_DECIMAL = re.compile(r"-?[0-9]{1,40}(\.[0-9]{1,40})?")
_WRITTEN = re.compile(
    r"[-+−(]? ?(?P<before>[^\d\s.,+\-−(]{0,8})\.? ?[-+−]?"
    r"(?P<digits>[.,]?\d[\d.,'’_ ]*(?:[eE][-+]?\d+)?)-? ?(?P<after>[^\d()]{0,20}?)\.?\)?"
)
_DOTTED_DATE = re.compile(r"\d{1,2}\.\d{1,2}\.(\d{2}|\d{4})|\d{4}\.\d{1,2}\.\d{1,2}")
_SYMBOL = re.compile(r"[A-Za-z]{0,2}[$¢£¥\u20a0-\u20c0]")
_UNITS = frozenset({"k", "m", "bn", "p", "thousand", "million", "kr", "zł", "fr", "rs", "r"})
_DECIMAL_COMMA = re.compile(r"(?<![\d.,])(\d{1,3}(?:[. ]\d{3})+|\d+),(\d{1,2})(?![\d.,])")


@dataclass(frozen=True)
class Leaf:
    """One value among the arguments."""

    path: str
    """Dotted, with `*` for the items of a list."""
    value: Json

    @property
    def words(self) -> list[str]:
        return words_of(self.path)

    @property
    def named_currency(self) -> str:
        """The currency in a name such as `total_eur`, or ""."""
        return next(filter(None, map(currency_called, reversed(self.words))), "")

    @property
    def has_money_name(self) -> bool:
        is_named = any(is_money_word(word) or word in MINOR_UNIT_WORDS for word in self.words)
        return is_named or bool(self.named_currency)

    @property
    def is_small_whole_number(self) -> bool:
        return isinstance(self.value, int) and abs(self.value) < 100

    @property
    def is_identifier(self) -> bool:
        return self.words[-1:] in (["id"], ["ids"])


def is_money_word(word: str) -> bool:
    return bool(_MONEY_WORD.fullmatch(word))


def currency_called(word: str) -> str:
    """The code of the currency that a lower-case word names, or ""."""
    if word not in _ORDINARY_WORDS and is_currency(word.upper()):
        return word.upper()
    return CURRENCY_WORDS.get(word, "")


def leaves_of(value: Json, path: tuple[str, ...] = ()) -> Iterator[Leaf]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves_of(item, (*path, key))
    elif isinstance(value, list):
        for item in value:
            yield from leaves_of(item, (*path, EVERY_ITEM))
    else:
        yield Leaf(".".join(path), value)


def numbers_of(value: Json) -> list[Leaf]:
    return [leaf for leaf in leaves_of(value) if is_number(leaf.value)]


def is_number(value: Json) -> bool:
    """Whether it is a JSON number, or text that holds a number with at most a currency and a unit."""
    if not isinstance(value, str):
        return isinstance(value, int | float) and not isinstance(value, bool)
    text = " ".join(value.split())
    parts = _WRITTEN.fullmatch(text) if len(text) <= _LONGEST_NUMBER else None
    if parts is None or _DOTTED_DATE.fullmatch(text):
        return False
    return all(map(_is_money_mark, f"{parts['before']} {parts['after']}".split()))


def _is_money_mark(mark: str) -> bool:
    is_word = mark.lower() in _UNITS or mark.lower() in MINOR_UNIT_WORDS or mark.lower() in CURRENCY_WORDS
    return is_word or is_currency(mark.upper()) or bool(_SYMBOL.fullmatch(mark))


def number_in(value: Json) -> Decimal | None:
    """Read a JSON number, or plain decimal text. None for anything else."""
    if isinstance(value, bool):
        return None
    if isinstance(value, int | float) or (isinstance(value, str) and _PLAIN_DECIMAL.fullmatch(value)):
        return Decimal(str(value))
    return None


def amount_in(value: Json, currency: str) -> Decimal | None:
    """Read an amount from a number, or from text such as "€14,175" or "14.175,00 EUR". None if it is in doubt."""
    if not isinstance(value, str):
        return number_in(value)
    if len(value) > _LONGEST_NUMBER or value != value.strip():
        return None
    text = _DECIMAL_COMMA.sub(lambda found: re.sub("[. ]", "", found[1]) + "." + found[2], " ".join(value.split()))
    try:
        return parse_number(text, currency=currency)
    except UnreadableNumber:
        return None


def values_at(value: Json, path: str) -> list[Json]:
    """What a dotted path leads to: several values if it has a `*`, and MISSING wherever it leads nowhere."""
    if isinstance(value, dict):
        if path in value:
            return [value[path]]
        key = next((key for key in value if path.startswith(f"{key}.")), None)
        return [MISSING] if key is None else values_at(value[key], path[len(key) + 1 :])
    step, _, rest = path.partition(".")
    if isinstance(value, list) and value and step == EVERY_ITEM:
        items = value
    elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
        items = [value[int(step)]]
    else:
        return [MISSING]
    return [found for item in items for found in values_at(item, rest)] if rest else items
