"""Finding sums of money in a customer's words. Whatever could be read in two ways is left unread."""

import re
from decimal import Decimal

MARK = "¤"
"""Stands in the text where a sum was."""

_SMALL = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: value for value, word in enumerate(_SMALL.split(), 1)}
_VALUES |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
_SLANG = {"fiver": 5, "tenner": 10, "grand": 1000}
_WORD = rf"(?:{'|'.join(_VALUES)}|hundred|thousand|million)\b"
WORDS = rf"\b(?:a )?{_WORD}(?:[ -](?:and )?{_WORD}){{0,9}}"
_FIGURE = r"[0-9](?:[0-9,.]{0,20}[0-9])?"
# Wide on purpose: "£1 250", "£5m" and "£40-50" must be seen whole, or they would be taken for £1, £5 and £40.
_LOOSE = (
    rf"(?:(?<!\w)[-−])?\.?{_FIGURE}(?: [0-9]{{2,3}}\b|, [0-9]{{3}}\b|[-/'][0-9]+| (?:or|to) [0-9]+\b){{0,4}}"
    r"(?:(?!gbp|pound|quid)[a-z][a-z0-9]*| (?:k|m|hundred|thousand|grand|million|billion)\b)?"
)
_POUNDS = r"(?:pounds?(?: sterling)?|quid|gbp|sterling)\b"
_SUM = re.compile(
    rf"(?:(?P<minus>(?<!\w)[-−])?(?:£|\bgbp) ?(?P<signed>{_LOOSE})(?: ?{_POUNDS})?"
    rf"|(?<![\w.,])(?P<named>{_LOOSE}|{WORDS}|a(?= ))[ -]?(?:{_POUNDS}|£(?! ?[0-9])))"
    rf"(?:(?: and)? (?P<pence>[0-9]{{1,2}}|{WORDS})(?P<unit> ?(?:pence|p)\b)?(?![\w,.]*[0-9]))?"
    rf"|(?<![\w.,])(?P<only_pence>{_FIGURE}) ?(?:pence|p)\b"
    rf"|(?<![\w.,])(?P<count>a|{_FIGURE}|{WORDS}) (?P<slang>fiver|tenner|grand)\b",
    re.I,
)
_PLAIN = re.compile(r"(?P<number>(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]{1,2})?) ?(?P<k>k|thousand|grand)?")
_BELOW_100 = rf"(?:(?:{_TENS.replace(' ', '|')})(?: (?:{'|'.join(_SMALL.split()[:9])}))?|{_SMALL.replace(' ', '|')})"
_BELOW_1000 = rf"(?:{_BELOW_100} hundred(?: {_BELOW_100})?|{_BELOW_100})"
_WELL_FORMED = re.compile(rf"{_BELOW_1000}(?: thousand(?: {_BELOW_1000})?)?")
_FOREIGN = re.compile(
    r"[$€¥₹]|\b(euros?|dollars?|bucks|yen|rupees?|francs?|usd|eur|aud|cad|chf|jpy|btc|bitcoins?)\b|[0-9](usd|eur)\b",
    re.I,
)
_HEDGED = re.compile(
    r"\b(half|(half|third|quarter|rest|part|some) of( the)?|about|around|roughly|up to|at least|between|under|twice"
    rf"|double|minus|[0-9]+ ?(x|%( of)?|lots of|or|to)) ?{MARK}"
    rf"|{MARK} ?(each|apiece|x ?[0-9]|or so|ish|more|less|and a half)\b|{MARK}.*\b(twice|times|plus)\b",
    re.I,
)
# "30m" alone may be metres.
_SHORT = re.compile(
    r"(?<![\w.,£/-])(?:£ ?(?P<millions>[0-9]{1,4}(?:\.[0-9]{1,3})?) ?(?:m|million)"
    r"|(?P<count>[0-9]{1,4}(?:\.[0-9]{1,2})?)(?:(?P<k>k)| million))\b(?! [0-9])",
    re.I,
)
_LIMIT = Decimal(10) ** 10


def is_foreign(text: str) -> bool:
    return bool(_FOREIGN.search(text))


def is_hedged(marked: str) -> bool:
    """Whether a sum is only part of the story, as in "half of £80" and "£20 each"."""
    return bool(_HEDGED.search(marked))


def number(text: str) -> Decimal | None:
    """The positive sum that figures or words stand for, if any."""
    text = text.lower()
    if plain := _PLAIN.fullmatch(text):
        value = Decimal(plain["number"].replace(",", "")) * (1000 if plain["k"] else 1)
        return value.quantize(Decimal("0.01")) if 0 < value < _LIMIT else None
    words = ["one" if word == "a" else word for word in re.split("[ -]", text) if word != "and"]
    if not _WELL_FORMED.fullmatch(" ".join(words)):
        return None
    total = group = 0
    for word in words:
        if word == "thousand":
            total = group * 1000
            group = 0
        else:
            group = group * 100 if word == "hundred" else group + _VALUES[word]
    return Decimal(f"{total + group}.00")


def _value(found: re.Match[str]) -> Decimal | None:
    if found["slang"]:
        count = number(found["count"])
        return count and count * _SLANG[found["slang"].lower()]
    if found["only_pence"]:
        pence = number(found["only_pence"])
        return pence / 100 if pence and pence == int(pence) else None
    pounds = None if found["minus"] else number(found["signed"] or found["named"])
    if not (pounds and found["pence"]):
        return pounds
    pence = number(found["pence"])
    # "Forty pounds fifty" is clear. "Forty pounds five" and "£40.20 50p" are not.
    is_clear = pence and pence < 100 and (found["unit"] or pence >= 10) and pounds == int(pounds)
    return pounds + pence / 100 if pence and is_clear else None


def mark(text: str) -> tuple[str, list[Decimal | None]]:
    """The text with MARK in place of each sum, and the sums in order. None is one that cannot be read safely."""
    text = text.replace(MARK, " ")
    return _SUM.sub(f" {MARK} ", text), [_value(found) for found in _SUM.finditer(text)]


def in_full(text: str) -> str:
    """The text with "£1.5m" and "2k" written out. Only for lending: in a payment they are more likely a slip."""

    def written(found: re.Match[str]) -> str:
        return f"£{Decimal(found['millions'] or found['count']) * (1000 if found['k'] else 1_000_000):,.0f}"

    return _SHORT.sub(written, text)


def only_sum(text: str) -> Decimal | None:
    """The one sum in pounds that the text names, if it plainly names one. A number alone is taken as pounds."""
    marked, sums = mark(in_full(text))
    if not sums:
        return number(text.strip().removesuffix("."))
    return sums[0] if len(set(sums)) == 1 and not is_foreign(marked) else None
