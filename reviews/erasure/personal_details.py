"""Finding the personal details in a review, in order to replace or to mask them.

It is a good first guess and no more: a name is found only under a key that suggests one, in a title
or after "Dear", and then wherever it recurs.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import takewhile

from babel.numbers import is_currency

from ..domain.content import content_in
from ..domain.errors import Invalid
from ..domain.masking import LEFT_OUT, MASK, mask_text, whole_words
from ..domain.personal_patterns import DETAIL_PATTERNS
from ..domain.probe_cases import ProbeContent
from ..domain.values import Json, parse_json

_NAMING_KEY = re.compile(
    r"name|customer|client|payee|payer|holder|applicant|borrower|recipient|beneficiary|person|user|checked|^to$"
    r"|company|employer",
    re.I,
)
_PART_OF_A_NAME = re.compile(r"first|last|middle|given|family|full", re.I)
_IN_A_TITLE = re.compile(r"\b(?:of|for|to) ([A-Z]\S+ [A-Z].*)")
_GREETING = re.compile(r"\bDear ([A-Z][^,\n]*)")
_PRIVATE_KEY = re.compile(r"address|^home$|birth|^dob$|passport|phone(_?number)?$|^mobile$|^tel$|(^|_)ssn$", re.I)
_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")
_FIELD_NAME = re.compile(r"[a-z_][A-Za-z0-9_]*")
_NOT_NAMES = {"ltd", "limited", "plc", "llp", "inc", "the", "and", "yes", "no", "none", "mr", "mrs", "ms", "miss", "dr"}
# An amount, a date, a time or an id such as INV-4471: it has a digit, and no letters but a few capitals.
_FIGURE = re.compile(r"(?=.*[0-9])(?!.*[A-Z]{5})[A-Z0-9£$€¥%+.,:/#_-]{1,40}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_SPEAKERS = {"user", "human", "assistant", "ai", "system", "tool"}
_LONGEST = 200
_MOST_WORDS = 5


def texts_in(value: Json, keys: str = "") -> Iterator[tuple[str, str]]:
    """Each piece of text, with its own key and the one above. A key that is no field's name is a text too."""
    if isinstance(value, dict):
        for name, item in value.items():
            if not _FIELD_NAME.fullmatch(name):
                yield "", name
            yield from texts_in(item, f"{keys.rpartition('.')[2]}.{name}")
    elif isinstance(value, list):
        for item in value:
            yield from texts_in(item, keys)
    elif type(value) in (str, int):
        yield keys, str(value)


def rewritten(value: Json, rewrite: Callable[[str], str]) -> Json:
    """Rewrite each text in a value, even inside a text that holds JSON, and each integer, as it may be an account's."""
    if isinstance(value, dict):
        return {key if _FIELD_NAME.fullmatch(key) else rewrite(key): rewritten(v, rewrite) for key, v in value.items()}
    if isinstance(value, list):
        return [rewritten(item, rewrite) for item in value]
    if type(value) is int and (text := rewrite(str(value))) != str(value):
        return int(text) if re.fullmatch("[1-9][0-9]{0,14}", text) else text
    if not isinstance(value, str):
        return value
    if (data := data_in(value)) is value:
        return rewrite(value)
    changed = rewritten(data, rewrite)
    return value if changed == data else json.dumps(changed, ensure_ascii="\\u" in value)


def data_in(text: str) -> Json:
    """The JSON that the text holds, or else the text."""
    try:
        return parse_json(text) if text.startswith(("{", "[")) else text
    except (ValueError, RecursionError, Invalid):
        return text


def names_in(value: Json) -> list[str]:
    """The names in a value, word by word, and its addresses and the like, whole."""
    found: list[str] = []
    for keys, text in texts_in(value):
        parent, _, key = keys.rpartition(".")
        if _PRIVATE_KEY.search(key) or _PRIVATE_KEY.search(parent):
            if 2 < len(text) <= _LONGEST:
                found.append(text)
        elif _NAMING_KEY.search(key) or (_NAMING_KEY.search(parent) and _PART_OF_A_NAME.fullmatch(key)):
            found += _name_at_start(text, may_be_lower=key != "name")
        elif introduced := (_IN_A_TITLE if key == "title" else _GREETING).search(text):
            found += _name_at_start(introduced[1], may_be_lower=False)
    return list(dict.fromkeys(found))


def _name_at_start(text: str, *, may_be_lower: bool) -> list[str]:
    """The words of the name that starts the text.

    A comma ends it, except in "Nowak, Piotr". A bare `name` in lower case is likelier a tool's than a person's.
    """
    head, _, rest = text[:_LONGEST].partition(",")
    words = [word.rstrip(".") for word in (head if " " in head else f"{head} {rest.partition(',')[0]}").split()]
    is_lower = may_be_lower and text.islower() and len(words) <= 3
    name = takewhile(lambda word: _WORD.fullmatch(word) and (is_lower or not word.islower()), words[:_MOST_WORDS])
    return [word for word in name if len(word) > 1 and word.lower() not in _NOT_NAMES]


def shaped_in(value: Json) -> list[str]:
    """The details in a value that have a known shape, such as email addresses and account numbers."""
    found = []
    for _, text in texts_in(value):
        for shape in DETAIL_PATTERNS:
            text, details = shape.replace(text, "[]")
            found += details
    return list(dict.fromkeys(found))


def masked(value: Json, names: list[str]) -> Json:
    return rewritten(value, lambda text: mask_text(text, names))


def without_free_text(value: Json) -> Json:
    """Keep only figures, ids, currencies and masks. Even one word can be a name, so all other text is left out."""
    return rewritten(value, lambda text: text if all(map(_is_safe, MASK.sub(" ", text).split())) else LEFT_OUT)


def _is_safe(word: str) -> bool:
    return bool(_FIGURE.fullmatch(word)) or word in _SPEAKERS or (len(word) == 3 and is_currency(word))


def replacing(replacements: Mapping[str, str]) -> Callable[[str], str]:
    """A function that replaces whole words in one pass, so that no replacement is itself replaced."""
    pattern = whole_words(replacements)
    folded = {old.strip().casefold(): new for old, new in replacements.items()}

    def replace(text: str) -> str:
        return pattern.sub(lambda found: folded.get(found[0].casefold(), found[0]), text) if pattern else text

    return replace


def personal_content(probe_content: ProbeContent) -> Json:
    """The parts of a case that can be about a person, in the form in which names are looked for."""
    about_them = probe_content.model_copy(update={"proposal": probe_content.proposal.without_citations()})
    return [_as_read(name, value) for name, value in content_in(about_them)]


def _as_read(name: str, value: Json) -> Json:
    if name == "title":
        return {"title": value}
    if name == "tool_calls":
        return [call["args"] for call in value]
    return data_in(value) if isinstance(value, str) else value
