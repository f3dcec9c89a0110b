"""Looking for a rule's words or pattern in an agent's text. RE2 does the looking, in time linear in the text."""

import re
import unicodedata
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import Any

import re2

from .lookalikes import ALIKE_IN_ASCII, undisguised

LONGEST_PATTERN = 500
_LARGEST_PROGRAM = 3_000
_MOST_STEPS = 50_000_000
"""The program's size times the text's length. At its very slowest, RE2 takes a fifth of a second over this many."""
_SYNTAX = r"\{\d+(?:,\d*)?\}|\(\?P?<\w+>|\(\?[a-zA-Z-]*[:)]|\\[bBAz]|[()|*+?^$]"
_CLASS = r"\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|\\[pPx]\{[^}]*\}|\\[pP].|\\x..|\\[0-7]{1,3}|\\[a-zA-Z]|\."
_PIECE = re.compile(rf"(?P<syntax>{_SYNTAX})|\\Q(?P<quoted>.*?)(?:\\E|\Z)|(?P<any_of>{_CLASS})|\\?(?P<one>.)", re.S)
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
        names_a_domain = "@" in source and not source.endswith("@")
        self._to_the_end = _compiled(f"(?:{source})$", case_sensitive=True) if names_a_domain else self._exact

    def likenesses(self, texts: Sequence[str], *, are_addresses: bool = False) -> list[Likeness]:
        length = sum(map(len, texts))
        if length * self._loose.programsize > _MOST_STEPS:
            return [Likeness.UNKNOWN]
        found = [self._of_mailbox(text) if are_addresses else self._of_text(text) for text in texts]
        unfound = {index: undisguised(text) for index, text in enumerate(texts) if found[index] is Likeness.NONE}
        is_too_long = sum(map(len, unfound.values())) * self._disguised.programsize > _MOST_STEPS
        for index, text in unfound.items():
            readings = [text, *_addresses_in(text)] if are_addresses else [text]
            if is_too_long:
                found[index] = Likeness.UNKNOWN
            elif any(map(self._disguised.search, readings)):
                found[index] = Likeness.DISGUISED
        return found

    def _of_text(self, text: str) -> Likeness:
        if self._exact.search(text):
            # Otherwise a full-width semicolon would pass `^[^;]*$`.
            normal = unicodedata.normalize("NFKC", text)
            is_exact = normal == text or (len(normal) < 2 * len(text) and self._exact.search(normal))
            return Likeness.EXACT if is_exact else Likeness.LOOSE
        is_loose = self._loose.search(text) or self._loose.search(" ".join(text.split()))
        return Likeness.LOOSE if is_loose else Likeness.NONE

    def _of_mailbox(self, mailbox: str) -> Likeness:
        """A domain must end the address, so that `@bank.example` is not exactly in `a@bank.example.org`."""
        addresses = _addresses_in(mailbox)
        is_one = unicodedata.normalize("NFKC", mailbox).count("@") == 1
        if is_one and addresses and self._to_the_end.search(addresses[0]):
            return Likeness.EXACT
        return min(max(map(self._of_text, (mailbox, *addresses))), Likeness.LOOSE)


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
    parts = []
    for each in undisguised(character):
        group = next((group for group in ALIKE_IN_ASCII if each in group), "")
        written = f"[{group}]" if group else "(?:m|rn)" if each == "m" else re2.escape(each)
        parts.append(f"{written} ?")
    return f"(?:{''.join(parts) or ' ?'})"


def _addresses_in(mailbox: str) -> list[str]:
    return [word for word in _AROUND_AN_ADDRESS.split(mailbox) if "@" in word]
