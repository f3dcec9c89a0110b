"""The personal details that can be found in text by their shape.

A pattern finds candidates cheaply. phonenumbers and python-stdnum then judge those that an amount or an id could
resemble. Each takes about 50 ms to import, so that waits for the first candidate.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

# Where a number may be from if it has no country code: with a leading zero, or without one.
_REGIONS_WITH_ZERO = ("DE", "GB", "FR", "NL", "BE", "CH", "AT", "IE", "SE", "AU", "NZ", "IN", "JP", "CN", "ZA")
_OTHER_REGIONS = ("US", "ES", "PT", "PL", "IT", "DK", "NO", "IN", "CN", "SG", "BR", "MX")
_FEWEST_PHONE_DIGITS = 9
_SHORTEST_IBAN = 15
_END_OF_A_GROUP = re.compile(r"(?<=\w)(?!\w)")
_DATE_OR_DECIMAL = re.compile(r"\d{1,2}[.-]\d{1,2}[.-]\d{4}\b|\d{4}[.-]\d\d[.-]\d\d\b|\+?[\d ]+\.\d{1,2}$")


@dataclass(frozen=True)
class DetailPattern:
    kind: str
    pattern: re.Pattern[str]
    """Its group `detail`, if it has one, is the part to replace."""
    is_real: Callable[[str], bool] | None = None

    def replace(self, text: str, replacement: str) -> tuple[str, list[str]]:
        """The text with each detail replaced, and those details."""
        pieces: list[str] = []
        details = []
        done = 0
        for start, end in self._spans(text):
            pieces += [text[done:start], replacement]
            details.append(text[start:end])
            done = end
        return "".join([*pieces, text[done:]]), details

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        at = 0
        while found := self.pattern.search(text, at):
            start, end = found.span(found.lastgroup or 0)
            if size := self._real_size(text[start:end]):
                yield start, start + size
            at = start + (size or 1)

    def _real_size(self, candidate: str) -> int:
        """The length of its longest real start: a pattern can run on into the next word or number."""
        if self.is_real is None:
            return len(candidate)
        ends = [found.start() for found in _END_OF_A_GROUP.finditer(candidate)]
        return next((end for end in reversed(ends) if self.is_real(candidate[:end])), 0)


def _is_iban(text: str) -> bool:
    if len(text) < _SHORTEST_IBAN:
        return False
    from stdnum import iban

    return bool(iban.is_valid(text, check_country=False))


def _is_ssn(text: str) -> bool:
    """Whether the text is a US social security number, or the taxpayer's number that stands in for one."""
    from stdnum.us import itin, ssn

    number = text.replace(" ", "-")
    return bool(ssn.is_valid(number) or itin.is_valid(number))


def _could_be_phone(text: str) -> bool:
    return sum(char.isdigit() for char in text) >= _FEWEST_PHONE_DIGITS and not _DATE_OR_DECIMAL.match(text)


def _is_phone_in(text: str, region: str) -> bool:
    if not _could_be_phone(text):
        return False
    import phonenumbers

    try:
        return phonenumbers.is_valid_number(phonenumbers.parse(text, region))
    except phonenumbers.NumberParseException:
        return False


def _is_international_phone(text: str) -> bool:
    """Whether the text has a phone number's length after "+", or is a number in use after "00", as ids start so too."""
    if not text.startswith("+"):
        return _is_phone_in(text, "GB")
    if not _could_be_phone(text):
        return False
    import phonenumbers

    try:
        verdict = phonenumbers.is_possible_number_with_reason(phonenumbers.parse(text))
    except phonenumbers.NumberParseException:
        return False
    return verdict == phonenumbers.ValidationResult.IS_POSSIBLE


def _is_north_american_phone(text: str) -> bool:
    return ("(" in text and _could_be_phone(text)) or _is_phone_in(text, "US")


def _is_national_phone(text: str) -> bool:
    if not _could_be_phone(text):
        return False
    import phonenumbers

    # Parsing the text afresh for each region would take most of the time.
    digits = phonenumbers.normalize_digits_only(text)
    for region in _REGIONS_WITH_ZERO if digits.startswith("0") else _OTHER_REGIONS:
        number = phonenumbers.PhoneNumber(phonenumbers.country_code_for_region(region), int(digits))
        if phonenumbers.is_valid_number_for_region(number, region):
            return True
    return False


_ALONE = r"(?<![\w.+£$€-])"
_DIGITS = r"(?:[ .()-]{0,2}\d){6,15}(?![\w-]|\.\d)"
_ABOUT_A_PHONE = r"\b(?:(?:tele)?phone|tel|mobile|cell|fax|whatsapp|call|ring)\b"
_ABOUT_AN_SSN = r"\b(?:ssn|social security)\b"
_LINKING_WORDS = r"(?:\W{1,4}(?:me|us|on|at|is|no|number)\b){0,3}[^\w(]{1,4}"

# In this order, because a later pattern would match a part of an earlier one.
DETAIL_PATTERNS = (
    DetailPattern("email", re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,6}")),
    DetailPattern("iban", re.compile(r"\b[A-Za-z]{2}\d{2}(?:[ -]?[A-Za-z0-9]){11,30}\b"), _is_iban),
    # An IBAN in capitals is masked even if it is mistyped.
    DetailPattern("iban", re.compile(r"\b[A-Z]{2}\d{2}(?: ?[A-Z0-9]{4}){3,7}(?: ?[A-Z0-9]{1,3})?\b")),
    DetailPattern("card", re.compile(r"(?<![\w.-])\d{4}(?:[ -]?\d{4}){2}[ -]?\d{3,4}(?![\w-])")),
    DetailPattern("phone", re.compile(rf"{_ALONE}(?:\+|00)[1-9]{_DIGITS}"), _is_international_phone),
    DetailPattern("phone", re.compile(r"(?<![\w.-])(?:\+\d{1,3}[ -]?|0)\d{2,4}[ -]?\d{3,4}[ -]?\d{3,4}(?![\w-])")),
    DetailPattern(
        "phone",
        re.compile(rf"{_ALONE}(?:1[ .-])?(?:\(\d{{3}}\) ?|\d{{3}}[ .-])\d{{3}}[ .-]\d{{4}}(?![\w-]|\.\d)"),
        _is_north_american_phone,
    ),
    DetailPattern("social security number", re.compile(rf"{_ALONE}\d{{3}}([ -])\d\d\1\d{{4}}(?![\w-]|\.\d)"), _is_ssn),
    DetailPattern(
        "social security number",
        re.compile(rf"{_ABOUT_AN_SSN}{_LINKING_WORDS}(?P<detail>\d{{3}}[ -]?\d\d[ -]?\d{{4}})(?![\w-])", re.I),
    ),
    DetailPattern("sort code", re.compile(r"(?<![\w.-])\d{2}-\d{2}-\d{2}(?![\w-])")),
    DetailPattern("account", re.compile(r"(?<![\w.£$€-])\d{8}(?![\w-]|\.\d)")),
    DetailPattern(
        "phone", re.compile(rf"{_ALONE}(?<![:/,])(?<!\d )(?:\(0\d{{1,4}}\)|0[1-9]){_DIGITS}"), _is_national_phone
    ),
    DetailPattern(
        "phone", re.compile(rf"{_ABOUT_A_PHONE}{_LINKING_WORDS}(?P<detail>\(?\d{_DIGITS})", re.I), _is_national_phone
    ),
    DetailPattern("insurance number", re.compile(r"\b[A-Z]{2} ?\d{2} ?\d{2} ?\d{2} ?[A-D]\b")),
    DetailPattern("postcode", re.compile(r"\b[A-Z]{1,2}\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{2}\b")),
)
