"""Undoing what can disguise text: accents, invisible characters, and letters that look like others."""

import re
import unicodedata
from functools import lru_cache

from confusable_homoglyphs.confusables import confusables_data

ALIKE_IN_ASCII = ("o0", "il1|")
# Unicode counts these as letters or symbols, but they draw nothing.
_BLANKS = "\u115f\u1160\u3164\uffa0\u2800"
# Unicode's list of look-alikes leaves out small capitals, letters in boxes and the like. Their names say what they are.
_NAMED_FOR_A_LETTER = re.compile(r"(?:LATIN|REGIONAL).* (?:LETTER|CAPITAL) ([A-Z])(?: WITH .*)?$")
_TO_FIRST_ALIKE = str.maketrans({each: group[0] for group in ALIKE_IN_ASCII for each in group})


def undisguised(text: str) -> str:
    """The text in lower case with single spaces, and with ASCII for whatever looks like it."""
    plain = text.translate({ord(each): _plain(each) for each in set(text)})
    return " ".join(plain.casefold().split())


def in_plain_forms(text: str) -> str:
    """The text with full-width letters, ligatures and the like as ordinary ones. NFKC of a whole text is not linear."""
    return text.translate({ord(each): unicodedata.normalize("NFKC", each) for each in set(text)})


def skeletons(text: str) -> set[str]:
    """Two texts share one of these if a reader could take one for the other. A letter's two cases may look unalike."""
    readings = (undisguised(each) for each in {text, text.casefold()})
    return {each.replace(" ", "").translate(_TO_FIRST_ALIKE).replace("rn", "m") for each in readings}


def has_disguised_letters(text: str) -> bool:
    """Whether it mixes ASCII letters with others that pass for them. An accent disguises nothing."""
    letters = {each for each in text if each.isalpha()}
    others = (each for each in letters if not unicodedata.name(each, "").startswith("LATIN"))
    return any(each.isascii() for each in letters) and any(_plain(each).isascii() for each in others)


@lru_cache(maxsize=10_000)
def _plain(character: str) -> str:
    if character in _BLANKS or unicodedata.category(character) in ("Cc", "Cf"):
        return " "
    parts = unicodedata.normalize("NFKD", character)
    return "".join(_in_ascii(part) for part in parts if unicodedata.category(part) not in ("Mn", "Me"))


def _in_ascii(character: str) -> str:
    if character.isascii():
        return character
    if named := _NAMED_FOR_A_LETTER.search(unicodedata.name(character, "")):
        return named[1]
    if character.isdecimal():
        return str(int(character))
    if unicodedata.category(character) == "Pd":
        return "-"
    # A Cyrillic "в" is like no small letter, but it is a small "B".
    for form in (character, character.upper()):
        for other in confusables_data.get(form, ()):
            if other["c"].isascii():
                return str(other["c"])
    return character
