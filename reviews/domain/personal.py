"""Finding the personal details in a review, in order to replace or to mask them.

It is a good first guess and no more: a name is found only under a key that suggests one, or where that name recurs.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from random import Random

from .masking import SHAPES, mask_text, whole_words
from .values import Json

_NAMING_KEY = re.compile(
    r"name|customer|client|payee|payer|holder|applicant|borrower|recipient|beneficiary|person|user|checked|^to$", re.I
)
_PRIVATE_KEY = re.compile(r"address|birth|^dob$|passport|employer", re.I)
_WORD = r"[^\W\d_a-z][^\W\d_]+(?:['’-][^\W\d_]+)*"
_NAME = re.compile(rf"(?<![\w-]){_WORD}(?: {_WORD}){{0,4}}(?![\w-])")
_NOT_NAMES = {"ltd", "limited", "plc", "llp", "inc", "the", "and", "yes", "no", "none", "mr", "mrs", "ms", "miss", "dr"}
_LONGEST = 200
_FIRST = ("Alana", "Bryn", "Cormac", "Delia", "Emeka", "Farida", "Gwil", "Hana", "Ivo", "Juno", "Kiran", "Leona")
_LAST = ("Ashdown", "Brannock", "Corrie", "Dunmore", "Ellwood", "Farrant", "Garside", "Hallam", "Iveson", "Jarrold")


def texts_in(value: Json, key: str = "") -> Iterator[tuple[str, str]]:
    """Each piece of text, with the key that it is under."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from texts_in(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from texts_in(item, key)
    elif type(value) in (str, int):
        yield key, str(value)


def rewritten(value: Json, rewrite: Callable[[str], str]) -> Json:
    """Keys stay as they are. A whole number is rewritten as its digits, since it may be an account's."""
    if isinstance(value, dict):
        return {key: rewritten(item, rewrite) for key, item in value.items()}
    if isinstance(value, list):
        return [rewritten(item, rewrite) for item in value]
    if type(value) is int and (text := rewrite(str(value))) != str(value):
        return int(text) if re.fullmatch("[1-9][0-9]{0,14}", text) else text
    return rewrite(value) if isinstance(value, str) else value


def names_in(value: Json) -> list[str]:
    """Names, word by word, and addresses and the like, whole."""
    found: list[str] = []
    for key, text in texts_in(value):
        if _PRIVATE_KEY.search(key) and 2 < len(text) <= _LONGEST:
            found.append(text)
        elif _NAMING_KEY.search(key) and (name := _NAME.match(text)) and not name[0].isupper():
            found += [word for word in name[0].split() if word.lower() not in _NOT_NAMES]
    return list(dict.fromkeys(found))


def shaped_in(value: Json) -> list[str]:
    """Email addresses, account numbers and so on."""
    found = []
    for _, text in texts_in(value):
        for shape in SHAPES.values():
            found += [each[0] for each in shape.finditer(text)]
            text = shape.sub(" ", text)
    return list(dict.fromkeys(found))


def masked(value: Json, names: list[str]) -> Json:
    return rewritten(value, lambda text: mask_text(text, names))


def replacing(replacements: Mapping[str, str]) -> Callable[[str], str]:
    """All at once and as whole words, so that one replacement is never replaced by another."""
    pattern, folded = whole_words(replacements), {old.strip().casefold(): new for old, new in replacements.items()}

    def replace(text: str) -> str:
        return pattern.sub(lambda found: folded.get(found[0].casefold(), found[0]), text) if pattern else text

    return replace


def stand_ins(details: list[str], dice: Random) -> dict[str, str]:
    """Something invented, of the same shape, for each."""
    pools = [dice.sample(names, len(names)) for names in (_FIRST, _LAST)]
    found: dict[str, str] = {}
    names = 0
    for detail in details:
        if "@" in detail:
            found[detail] = f"{dice.choice(_FIRST)}.{dice.choice(_LAST)}@".lower() + detail.rpartition("@")[2]
        elif any(sign.isdigit() for sign in detail):
            found[detail] = _other_digits(detail, dice)
        else:
            pool = pools[names % 2]
            found[detail], names = pool[names // 2 % len(pool)], names + 1
    return found


def _other_digits(text: str, dice: Random) -> str:
    """Padding zeros and a long number's prefix stay, or a stand-in would look unlike the real ones."""

    def other(run: re.Match[str]) -> str:
        size = min(len(run[0]), max(3, len(run[0].lstrip("0")) - 2 * (len(run[0]) >= 8)))
        return run[0][:-size] + str(dice.randrange(10 ** (size - 1), 10**size))

    while (made := re.sub(r"\d+", other, text)) == text and re.search(r"\d", text):
        continue
    return made if made != text else dice.choice(_LAST)
