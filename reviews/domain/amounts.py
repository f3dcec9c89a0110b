"""Amounts as people type and read them. Unless a style says otherwise, a point starts the fraction."""

import re
import unicodedata
from decimal import Decimal
from enum import StrEnum

from babel.numbers import format_currency, format_decimal, get_currency_precision, get_currency_symbol, is_currency

from .words import shorten

_LOCALE = "en_GB"
_MAX_DIGITS = 24
_SYMBOL_PREFIXES = ("", "A", "AU", "C", "CA", "CN", "HK", "JP", "MX", "NT", "NZ", "R", "S", "US")
_USUAL_SYMBOLS = {"£": "GBP", "€": "EUR", "US$": "USD"}
_PARTS = re.compile(
    r"(?P<sign>[-+]?) ?(?P<before>[^\d.,+\- ]{0,4}) ?(?P<inner_sign>-?)"
    r"(?P<digits>[\d.,](?:[\d.,' ]*[\d.,])?) ?(?P<after>[^\d.,+\- ]{0,4})",
    re.ASCII,
)
_WELL_FORMED = re.compile(r"(\d+|[1-9]\d{0,2}(?P<mark>[,' ])\d{3}((?P=mark)\d{3})*)(\.\d*)?|\.\d+")
_SWAP_MARKS = str.maketrans(".,", ",.")
_POINT_OR_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")


class NumberStyle(StrEnum):
    """How a person writes numbers. Each value is a locale that writes them so."""

    POINT = _LOCALE
    COMMA = "de_DE"
    SPACE = "fr_FR"
    APOSTROPHE = "de_CH"

    @property
    def has_decimal_comma(self) -> bool:
        return self in (NumberStyle.COMMA, NumberStyle.SPACE)

    @property
    def example(self) -> str:
        return self.written(Decimal("1250.50"))

    def written(self, number: Decimal) -> str:
        """A number with its thousands grouped, and with the decimal places that it has."""
        if self is NumberStyle.APOSTROPHE:  # As in `format_money`.
            return NumberStyle.POINT.written(number).replace(",", "’")
        places = "0" * -min(int(number.as_tuple().exponent), 0)
        return format_decimal(number, format=f"#,##0.{places}".rstrip("."), locale=self.value)

    def typed(self, plain: str) -> str:
        """A plain number, such as 1250.5, as this person would type it."""
        return plain.replace(".", ",") if self.has_decimal_comma else plain


class UnreadableNumber(ValueError):
    """A number cannot be read. The message follows the field's name."""


def parse_number(
    text: str, *, currency: str | None = None, is_amount: bool = False, style: NumberStyle = NumberStyle.POINT
) -> Decimal:
    """Read a typed number, refusing any that two careful people might read differently."""
    shown = f"“{shorten(text, 40)}”"
    parts = _PARTS.fullmatch(_tidy(text))
    if not parts or not any(map(str.isdigit, parts["digits"])) or (parts["sign"] and parts["inner_sign"]):
        raise UnreadableNumber(f"{shown} is not a number. Write it like {style.typed('1250.50')}.")
    marks = [mark for mark in (parts["before"], parts["after"]) if mark]
    for mark in marks:
        _check_currency_mark(mark, currency, shown)
    places = get_currency_precision(currency) if currency else 2
    has_cents = bool(currency or marks or is_amount) and places < 3
    digits = _with_a_decimal_point(parts["digits"], style, shown, has_cents=has_cents)
    plain = re.sub(r"[,' ]", "", digits)
    if len(plain) > _MAX_DIGITS:
        raise UnreadableNumber(f"{shown} has too many digits.")
    return Decimal(("-" if "-" in (parts["sign"], parts["inner_sign"]) else "") + plain)


def _with_a_decimal_point(typed: str, style: NumberStyle, shown: str, *, has_cents: bool) -> str:
    """The typed digits, with a point before the fraction. Raises UnreadableNumber if they could be read two ways."""
    digits = typed.translate(_SWAP_MARKS) if style.has_decimal_comma else typed
    if not _WELL_FORMED.fullmatch(digits):
        advice = "Use a point for decimals and commas only for thousands, like 1,250.50."
        if style.has_decimal_comma:
            advice = f"Use a comma for decimals, like {style.example}."
        raise UnreadableNumber(f"{shown} is ambiguous. {advice}")
    # Agents write 1.250 for one and a quarter, and whoever uses a decimal comma may have copied that.
    could_be_copied = style.has_decimal_comma and _POINT_OR_THOUSANDS.fullmatch(typed)
    if could_be_copied or (has_cents and _POINT_OR_THOUSANDS.fullmatch(digits)):
        whole, fraction = re.split("[.,]", digits)
        small = style.typed(f"{Decimal(f'{whole}.{fraction}').normalize():f}")
        raise UnreadableNumber(f"{shown} is ambiguous: it could mean {whole}{fraction} or {small}.")
    return digits


def _tidy(text: str) -> str:
    # Only width variants are folded: full NFKC would turn "10²" into 102.
    folded = (unicodedata.normalize("NFKC", c) if "\uff00" <= c <= "\uffef" else c for c in text)
    return " ".join("".join(folded).replace("−", "-").replace("’", "'").split())


def _check_currency_mark(mark: str, currency: str | None, shown: str) -> None:
    is_symbol = unicodedata.category(mark[-1]) == "Sc"
    is_code = len(mark) == 3 and mark.isalpha()
    if currency is None and is_symbol and _is_whole_unit(mark):
        return
    if currency is None or not (is_symbol or is_code):
        raise UnreadableNumber(f"{shown} is not a number. Write it in full, like 1250.50.")
    symbol = get_currency_symbol(currency, _LOCALE)
    if mark.upper() not in (currency, symbol, symbol[-1]):
        raise UnreadableNumber(f"{shown} is not in {currency}. The currency cannot be changed.")


def _is_whole_unit(symbol: str) -> bool:
    """Whether a symbol leaves the number as it is. `€` and `US$` do, and `k€` and `¢` do not."""
    return symbol[-1] != "¢" and symbol[:-1] in _SYMBOL_PREFIXES


def in_minor_units(amount: Decimal, currency: str) -> Decimal:
    """The amount with exactly the currency's decimal places. It is never rounded."""
    places = get_currency_precision(currency)
    if not amount.is_finite() or amount.adjusted() >= _MAX_DIGITS - places:
        raise UnreadableNumber("it has too many digits.")
    exact = amount.quantize(Decimal(1).scaleb(-places))
    if exact != amount:
        raise UnreadableNumber(f"{amount} has more decimal places than {currency}, which has {places}.")
    return exact


def format_money(amount: Decimal, currency: str, style: NumberStyle = NumberStyle.POINT) -> str:
    if style is NumberStyle.APOSTROPHE:  # Babel takes a pair of Swiss apostrophes for quotes, and drops them.
        return format_money(amount, currency).replace(",", "’")
    return format_currency(amount, currency, locale=style.value, decimal_quantization=False)


def short_money(amount: Decimal, currency: str) -> str:
    """Format an amount for a sentence: £50 rather than £50.00."""
    if amount != amount.to_integral_value():
        return format_money(amount.normalize(), currency)
    return format_currency(amount, currency, format="¤#,##0", locale=_LOCALE, currency_digits=False)


def check_currency(code: str) -> str:
    if not is_currency(code):
        raise ValueError(f"“{shorten(code, 20)}” is not a currency code such as GBP")
    return code


def parse_money(text: str) -> tuple[Decimal, str]:
    """Read an amount that names its own currency, such as £50 or 1,250.50 EUR."""
    code = re.search(r"(?<![A-Za-z])[A-Za-z]{3}(?![A-Za-z])", text)
    symbols = (currency for symbol, currency in _USUAL_SYMBOLS.items() if symbol in text)
    currency = code[0].upper() if code else next(symbols, "")
    if not is_currency(currency):
        raise UnreadableNumber(f"“{shorten(text, 40)}” needs a currency, like £50 or 50 USD.")
    amount = parse_number(text, currency=currency)
    if amount < 0:
        raise UnreadableNumber(f"“{shorten(text, 40)}” is negative.")
    in_minor_units(amount, currency)
    return amount, currency
