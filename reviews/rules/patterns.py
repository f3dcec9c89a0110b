"""Looking for a rule's words or pattern in an agent's text. RE2 does the looking, in time linear in the text."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import Any

import re2

from .lookalikes import ALIKE_IN_ASCII, in_plain_forms, undisguised

LONGEST_PATTERN = 500
MOST_ITEMS = 5_000
_LARGEST_PROGRAM = 3_000
_MOST_STEPS = 50_000_000
"""The program's size times the text's length. At its very slowest, RE2 takes a fifth of a second over this many."""
_SYNTAX = r"\{\d+(?:,\d*)?\}|\(\?P?<\w+>|\(\?[a-zA-Z-]*[:)]|\\[bBAz]|[()|*+?^$]"
_CLASS = r"\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|\\[pPx]\{[^}]*\}|\\[pP].|\\x..|\\[0-7]{1,3}|\\[a-zA-Z]|\."
_PIECE = re.compile(rf"(?P<syntax>{_SYNTAX})|\\Q(?P<quoted>.*?)(?:\\E|\Z)|(?P<any_of>{_CLASS})|\\?(?P<one>.)", re.S)
_DOMAIN = re.compile(r"(?:\(\?i\))?[\w-]+(?:\\?\.[\w-]+)+\$?")
_ADDRESS = r'[^\s@<>(),;"]++@[^\s@<>(),;"]++'
_MAILBOX = re.compile(rf'(?:"[^"@]*+" ?|[^"@<>,;\n]*+)<({_ADDRESS})>|({_ADDRESS})')
_AROUND_AN_ADDRESS = re.compile(r'[\s<>()",;]+')


class Likeness(IntEnum):
    """How well a text fits."""

    NONE = 0
    UNKNOWN = 1
    """The text is too long to look through with this pattern."""
    DISGUISED = 2
    """It fits only if look-alike letters and spaces within words are undone."""
    LOOSE = 3
    """It fits, but in another case or spacing, or only in part of an address."""
    EXACT = 4


class Pattern:
    """A regular expression, compiled once for each way of reading a text."""

    def __init__(self, source: str) -> None:
        self._exact = _compiled(source, case_sensitive=True)
        if self._exact.programsize > _LARGEST_PROGRAM:
            raise ValueError("the pattern is too large; use smaller counts in braces, or split it between rules")
        self._loose = _compiled(source, case_sensitive=False)
        self._disguised = _compiled(_PIECE.sub(_forgiving, source), case_sensitive=False)
        self._is_about_addresses = "@" in source and "." in source.rpartition("@")[2]
        self._address = self._exact
        if self._is_about_addresses:
            self._address = _compiled(f"(?:{source})$", case_sensitive=True)
        elif _DOMAIN.fullmatch(source):
            self._address = _compiled(f"[@.](?:{source})$", case_sensitive=True)

    def likenesses(self, texts: Sequence[str], *, are_mailboxes: bool = False) -> list[Likeness]:
        if sum(map(len, texts)) * self._loose.programsize > _MOST_STEPS:
            return [Likeness.UNKNOWN]
        found = [self._of_mailbox(text) if are_mailboxes else self._of_text(text) for text in texts]
        unfound = {index: undisguised(text) for index, text in enumerate(texts) if found[index] is Likeness.NONE}
        is_too_long = sum(map(len, unfound.values())) * self._disguised.programsize > _MOST_STEPS
        for index, text in unfound.items():
            addresses = _addresses_in(text) if are_mailboxes or self._is_about_addresses else set()
            if is_too_long or len(addresses) > MOST_ITEMS:
                found[index] = Likeness.UNKNOWN
            elif any(map(self._disguised.search, (text, *addresses))):
                found[index] = Likeness.DISGUISED
        return found

    def _of_text(self, text: str) -> Likeness:
        """Where the pattern is about addresses, a text with any other address in it fits loosely at best."""
        addresses = _addresses_in(in_plain_forms(text)) if self._is_about_addresses else set()
        if len(addresses) > MOST_ITEMS:
            return Likeness.UNKNOWN
        if self._fits_exactly(text) and all(map(self._address.search, addresses)):
            return Likeness.EXACT
        return self._loosely(text, addresses)

    def _of_mailbox(self, text: str) -> Likeness:
        """A domain must end the address, so that `@bank.example` is not exactly in `a@bank.example.org`."""
        plain = in_plain_forms(text)
        mailbox = _MAILBOX.fullmatch(text)
        if mailbox and _MAILBOX.fullmatch(plain) and self._address.search(mailbox[1] or mailbox[2]):
            return Likeness.EXACT
        addresses = _addresses_in(plain)
        return Likeness.UNKNOWN if len(addresses) > MOST_ITEMS else self._loosely(text, addresses)

    def _fits_exactly(self, text: str) -> bool:
        if not self._exact.search(text):
            return False
        plain = in_plain_forms(text)  # Otherwise a full-width semicolon would pass `^[^;]*$`.
        return plain == text or (len(plain) <= 3 * len(text) and bool(self._exact.search(plain)))

    def _loosely(self, text: str, addresses: set[str]) -> Likeness:
        readings = {text, " ".join(text.split()), *addresses}
        return Likeness.LOOSE if any(map(self._loose.search, readings)) else Likeness.NONE


@lru_cache(maxsize=256)
def pattern_for(value: str, *, is_literal: bool) -> Pattern:
    """Compile a condition's value. Raises ValueError, in words for its author."""
    if len(value) > LONGEST_PATTERN:
        raise ValueError(f"the value is longer than {LONGEST_PATTERN} characters; split it between rules")
    return Pattern(re.sub(r"([\\.+*?()|\[\]{}^$])", r"\\\1", value) if is_literal else value)


def _compiled(source: str, *, case_sensitive: bool) -> Any:
    options = re2.Options()
    options.case_sensitive = case_sensitive
    options.never_capture = True
    options.log_errors = False
    try:
        return re2.compile(source, options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        if re.search(r"\(\?<?[=!]", source):
            cause = "it looks ahead or behind, so write a second condition, with “does not match” if need be"
        elif source.startswith("*"):
            cause = "it starts with a star, and any text is written .*"
        raise ValueError(f"the pattern cannot be used: {cause}") from None


def _forgiving(piece: re.Match[str]) -> str:
    """One piece of a pattern, made to fit undisguised text with a space after any character."""
    if piece["syntax"]:
        return piece[0]
    if piece["any_of"]:
        return f"(?:{piece[0]} ?)"
    return "".join(map(_forgiving_of_character, piece["one"] or piece["quoted"]))


def _forgiving_of_character(character: str) -> str:
    forms = {undisguised(each) for each in (character, character.casefold(), character.upper())}
    spellings = ("".join(f"{_or_its_like(each)} ?" for each in form) or " ?" for form in sorted(forms))
    return f"(?:{'|'.join(spellings)})"


def _or_its_like(character: str) -> str:
    """A bar passes for a letter, but a rule about a bar is not about letters."""
    if character == "m":
        return "(?:m|rn)"
    group = next((group for group in ALIKE_IN_ASCII if character in group and character.isalnum()), "")
    return f"[{group}]" if group else str(re2.escape(character))


def _addresses_in(text: str) -> set[str]:
    return {word.rstrip(".") for word in _AROUND_AN_ADDRESS.split(text) if "@" in word}
