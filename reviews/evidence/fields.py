"""The single values inside arguments and results, in the form in which they are compared."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import islice

from ..domain.values import Json, JsonObject
from ..domain.words import words_of
from ..rules.numbers import Leaf, amount_in, currency_called, number_in
from .arguments import is_iban, is_valid_iban

IBAN = "iban"
_IBAN_IN_TEXT = re.compile(r"\b[A-Z]{2}[0-9]{2}(?:[A-Z0-9]{11,30}|(?: [A-Z0-9]{4}){2,7}(?: [A-Z0-9]{1,3})?)\b")
_NUMBER_IN_TEXT = re.compile(r"(?<![\w.,/-])-?\d[\d.,]{0,30}(?<![.,])(?![\w/-])")
_WRITTEN_AMOUNT = re.compile(r"\A(?:[£€$]|[A-Z]{3} )(?P<digits>\d{1,3}(?:,\d{3})*(?:\.\d\d)?|\d+(?:\.\d\d)?)\Z")
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+")
_MOST_NEIGHBOURS = 30
_PAYER_WORDS = {"from", "source", "debtor", "payer", "sender"}
_ID_WORDS = {"id", "no", "number", "ref", "reference"}
_LEGAL_FORM = re.compile(r"[ ,]+(?:ltd|limited|plc|inc|llc|corp|gmbh|ag|b\.?v|n\.?v|s\.?a)\.?\Z")
_ACCOUNT_WORDS = {"account", "routing", "wallet", "bic", "swift"}


@dataclass(frozen=True, eq=False)
class Field:
    path: tuple[str, ...]
    key: str
    """The nearest name above it. An item of a list has the list's."""
    parent: str
    """The name of the object that holds it."""
    value: Json
    record: JsonObject
    """The object that holds it."""
    is_in_row: bool
    """Whether that object is, or is inside, an item of a list."""

    @property
    def at(self) -> str:
        return ".".join(self.path)

    @cached_property
    def is_iban(self) -> bool:
        return is_valid_iban(self.value) or (IBAN in words_of(self.key) and is_iban(self.value))

    @property
    def is_an_account(self) -> bool:
        """Whether it says where money goes."""
        return self.is_iban or bool(_ACCOUNT_WORDS.intersection(words_of(self.key)))

    @property
    def is_the_payers(self) -> bool:
        return bool(_PAYER_WORDS.intersection(words_of(f"{self.parent} {self.key}")))

    @property
    def column(self) -> tuple[str, ...]:
        """What it shares with the same field of its table's other rows."""
        return tuple(step for step in self.path if not step.isdecimal())

    @cached_property
    def names(self) -> set[str]:
        """What it can be called: `supplier.total_eur` is "total eur", "total" and "supplier total eur"."""
        words = words_of(self.key) or [self.key]
        names = {" ".join(words), " ".join([*words_of(self.parent), *words])}
        if len(words) > 1 and currency_called(words[-1]):
            names.add(" ".join(words[:-1]))
        if words == ["name"] and self.parent:
            names.add(" ".join(words_of(self.parent)))
        return names | {IBAN} if self.is_iban else names

    @cached_property
    def forms(self) -> set[object]:
        """Two fields hold the same value if they share one of these."""
        if self.is_iban:
            return {self.value.replace(" ", "").upper()}
        if not isinstance(self.value, str):
            return {number_in(self.value)}
        text = " ".join(self.value.split())
        # "007" is an identifier, and not the number 7.
        number = None if re.match(r"0\d", text) else number_in(_WRITTEN_AMOUNT.sub(_as_plain_number, text))
        text = text.casefold() if _EMAIL.fullmatch(text) else text
        return {text} if number is None else {text, number}

    def holds(self, other: "Field") -> bool:
        """Whether it has the other's value, or starts with it as a label does: "4490: Account fee"."""
        if self.forms & other.forms:
            return not self._is_another_quantity(other)
        return isinstance(self.value, str) and self.value.startswith(f"{other.value}: ")

    def _is_another_quantity(self, amount: "Field") -> bool:
        """Whether it only shares its digits with an amount, as an invoice's number or a sum in another currency may."""
        own, other = (Leaf(each.key, each.value) for each in (self, amount))
        if not other.has_money_name or _names_an_id(amount.key):
            return False
        return _names_an_id(self.key) or len({own.named_currency, other.named_currency} - {""}) > 1

    def is_like(self, other: "Field") -> bool:
        """Whether the two are the same sort of value. A customer's id and their name are not, and so cannot differ."""
        is_an_id_and_a_name = any(one._is_an_id and two._is_in_words for one, two in ((self, other), (other, self)))
        return self.is_an_account or not is_an_id_and_a_name

    @property
    def _is_an_id(self) -> bool:
        return isinstance(self.value, str) and bool(re.fullmatch(r"[\w-]*\d[\w-]*", self.value))

    @property
    def _is_in_words(self) -> bool:
        return isinstance(self.value, str) and " " in self.value and not any(map(str.isdigit, self.value))

    @cached_property
    def neighbours(self) -> set[str]:
        """The other texts and ids of its record, by which two records are known to be about one thing."""
        items = list(islice(self.record.items(), _MOST_NEIGHBOURS))
        for inner in [item for _, item in items if isinstance(item, dict)]:
            items += islice(inner.items(), _MOST_NEIGHBOURS)
        labels = (_as_a_neighbour(key, item) for key, item in items if item != self.value)
        return set(islice(filter(None, labels), _MOST_NEIGHBOURS))


def _as_a_neighbour(key: str, value: Json) -> str:
    """A text without its case, so that "Acme Ltd" is "ACME". An id as text. Otherwise ""."""
    if isinstance(value, str) and 3 < len(value) < 200:
        return _LEGAL_FORM.sub("", value.casefold())
    is_small = isinstance(value, int) or (isinstance(value, str) and len(value) <= 3)
    return str(value) if is_small and _names_an_id(key) else ""


@lru_cache(maxsize=1_000)
def _names_an_id(key: str) -> bool:
    return bool(_ID_WORDS.intersection(words_of(key)[-1:]))


def _as_plain_number(written: re.Match[str]) -> str:
    return written["digits"].replace(",", "")


def fields_in(value: Json, path: tuple[str, ...] = ()) -> Iterator[Field]:
    """Each number and each text in a value."""
    return _walk(value, path, key="", parent="", record={}, is_in_row=False)


def _walk(
    value: Json, path: tuple[str, ...], *, key: str, parent: str, record: JsonObject, is_in_row: bool
) -> Iterator[Field]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _walk(item, (*path, name), key=name, parent=key, record=value, is_in_row=is_in_row)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            is_row = is_in_row or isinstance(item, dict)
            yield from _walk(item, (*path, str(index)), key=key, parent=parent, record=record, is_in_row=is_row)
    elif value is not None and not isinstance(value, bool):
        yield Field(path, key, parent, value, record, is_in_row)


def ibans_in(text: str) -> Iterator[Field]:
    """The IBANs in a text, each as if it were a field of that name."""
    record: JsonObject = {}
    for found in _IBAN_IN_TEXT.findall(text):
        # One in groups of four may have run on into the next word.
        if valid := next(filter(is_valid_iban, (found, found.rpartition(" ")[0])), ""):
            yield Field((), IBAN, "", valid, record, is_in_row=False)


def numbers_in(text: str) -> set[Decimal]:
    found = (amount_in(written, "XXX") for written in set(_NUMBER_IN_TEXT.findall(text)))
    return {number for number in found if number is not None}


def has_words(text: str, words: str) -> bool:
    """Whether the text holds these words whole. "ann@bank.example" is not in "ann@bank.example.org"."""
    if _EMAIL.fullmatch(words):
        text = text.casefold()
        words = words.casefold()
    return words in text and bool(re.search(rf"(?<!\w)(?<!\w[.@/+-]){re.escape(words)}(?![.@/+-]?\w)", text))
