"""Guessing which of an action's numbers is its amount, for an admin to confirm."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from babel.numbers import is_currency

from ..domain.values import JsonObject
from .numbers import MINOR_UNIT_WORDS, Leaf, currency_called, leaves_of, number_in

_SYMBOLS = {"€": "EUR", "£": "GBP", "$": "USD", "¥": "JPY", "₹": "INR"}


@dataclass(frozen=True)
class Suggestion:
    argument: str
    currency: str
    currency_argument: str
    minor_units: bool


def suggest(numbers: Sequence[Leaf], args: JsonObject, limit_currencies: Sequence[str]) -> Suggestion | None:
    """Guess the amount, unless no number looks like money. `limit_currencies` has the commonest first."""
    likely = [number for number in numbers if _likelihood(number)]
    if not likely:
        return None
    best = max(likely, key=_likelihood)
    currency = best.named_currency
    holder = "" if currency else next(iter(currency_arguments(args)), "")
    if not (currency or holder):
        currency = _written_currency(best) or next(iter(limit_currencies), "")
    return Suggestion(best.path, currency, holder, minor_units=not MINOR_UNIT_WORDS.isdisjoint(best.words))


def currency_arguments(args: JsonObject) -> list[str]:
    """The paths of the arguments that are named like a currency and hold one."""
    named = (leaf for leaf in leaves_of(args) if {"currency", "ccy"}.intersection(leaf.words))
    return list(dict.fromkeys(leaf.path for leaf in named if is_currency(str(leaf.value).upper())))


def _likelihood(number: Leaf) -> int:
    if number.is_identifier:
        return 0
    plain = number_in(number.value)
    signs = (
        (4, bool({"amount", "total"}.intersection(number.words))),
        (3, bool(number.named_currency or _written_currency(number))),
        (2, number.has_money_name),
        (1, plain is not None and (plain >= 100 or "." in str(number.value))),
    )
    return sum(weight for weight, is_there in signs if is_there)


def _written_currency(number: Leaf) -> str:
    text = number.value if isinstance(number.value, str) else ""
    named = [currency_called(word) for word in re.findall("[a-z]+", text.lower())]
    symbols = [code for symbol, code in _SYMBOLS.items() if symbol in text]
    return next(filter(None, [*named, *symbols]), "")
