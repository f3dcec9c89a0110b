"""Amounts as people type and read them: commas group thousands, and a point starts the fraction."""

import re
import unicodedata
from decimal import Decimal

from babel.numbers import format_currency, get_currency_precision, get_currency_symbol, is_currency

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
_POINT_OR_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")


class UnreadableNumber(ValueError):
    """A number cannot be read. The message follows the field's name."""


def parse_number(text: str, *, currency: str | None = None, is_amount: bool = False) -> Decimal:
    """Read a typed number, refusing any that two careful people might read differently."""
    shown = f"“{shorten(text, 40)}”"
    parts = _PARTS.fullmatch(_tidy(text))
    if not parts or not any(map(str.isdigit, parts["digits"])) or (parts["sign"] and parts["inner_sign"]):
        raise UnreadableNumber(f"{shown} is not a number. Write it like 1250.50.")
    marks = [mark for mark in (parts["before"], parts["after"]) if mark]
    for mark in marks:
        _check_currency_mark(mark, currency, shown)
    digits = parts["digits"]
    if not _WELL_FORMED.fullmatch(digits):
        raise UnreadableNumber(
            f"{shown} is ambiguous. Use a point for decimals and commas only for thousands, like 1,250.50."
        )
    places = get_currency_precision(currency) if currency else 2
    if (currency or marks or is_amount) and places < 3 and _POINT_OR_THOUSANDS.fullmatch(digits):
        whole = digits.replace(".", "")
        fraction = Decimal(digits).normalize()
        raise UnreadableNumber(f"{shown} is ambiguous: it could mean {whole} or {fraction:f}.")
    plain = re.sub(r"[,' ]", "", digits)
    if len(plain) > _MAX_DIGITS:
        raise UnreadableNumber(f"{shown} has too many digits.")
    return Decimal(("-" if "-" in (parts["sign"], parts["inner_sign"]) else "") + plain)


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


def format_money(amount: Decimal, currency: str) -> str:
    return format_currency(amount, currency, locale=_LOCALE, decimal_quantization=False)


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
