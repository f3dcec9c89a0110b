"""The Consumer Duty check on words meant for a customer. It revises what it can, and names the rest for review."""

import re
from collections.abc import Sequence
from typing import Literal, TypedDict

from reviews import gate

Concern = Literal["unclear_wording", "vulnerability", "unsuitable"]
SUPPORT = "If you need extra support, or more time, telephone us and we will help."

_PLAIN = {
    "adverse credit history": "record of missed payments",
    "disposable income": "money left each month",
    "in arrears": "behind with payments",
    "utilisation": "use",
    "remuneration": "pay",
    "ex gratia": "goodwill",
    "LTV": "share of the home’s value",
    "CCJ": "court order to repay a debt",
}
_JARGON = re.compile(rf"\b({'|'.join(_PLAIN)})\b")
_AN_BEFORE_JARGON = re.compile(rf"\b([Aa])n(?= {_JARGON.pattern})")
"""Each plain phrase takes "a"."""
_CODE = re.compile(r"\b(?!UK\b|PIN\b)[A-Z]{2,}[0-9]*\b(?!-[0-9])|\b\w+_\w+\b")
_PRESSURE = re.compile(
    r"\b(act (now|fast)|hurry|today only|last chance|limited time|(don['’]t|do not) miss|too late|expires soon)\b", re.I
)
_HARDSHIP = re.compile(
    r"\b(bereave\w*|died|passed away|funeral|cancer|dementia|hospital|depress\w+|anxiety|disab\w+|carer|gambl\w+"
    r"|lost my job|redundan\w+|(can['’]?t|cannot) (cope|afford|sleep)|struggling)\b",
    re.I,
)
_LONGEST_SENTENCE = 30


class Checked(TypedDict):
    text: str
    revisions: list[str]
    concerns: dict[Concern, str]
    """What a person should look at, by the signal that says so."""


def signs_of_vulnerability(said: Sequence[str], on_record: str = "") -> list[str]:
    words = dict.fromkeys(found[0].lower() for message in said for found in _HARDSHIP.finditer(message))
    signs = [f"They wrote “{word}”" for word in words]
    return [f"On record: {on_record}", *signs] if on_record else signs


def check(text: str, *, signs: Sequence[str] = (), unsuitable: str = "") -> Checked:
    """Check and revise a text. `signs` are of vulnerability. `unsuitable` is why its offer may not suit them."""
    revisions = [f"Put “{term}” in plain words." for term in dict.fromkeys(_JARGON.findall(text))]
    text = _AN_BEFORE_JARGON.sub(r"\1", text)
    # The spaces between sentences are kept, so that paragraphs survive.
    sentences = re.split(r"((?<=[.!?]) +|\s*\n\s*)", _JARGON.sub(lambda found: _PLAIN[found[0]], text))
    revisions += [f"Removed pressure: “{each.strip()}”" for each in sentences if _PRESSURE.search(each)]
    sentences = [each for each in sentences if not _PRESSURE.search(each)]
    text = re.sub(" +(?=[ \n])", "", "".join(sentences)).strip()
    if signs and SUPPORT not in text:
        text += f"\n\n{SUPPORT}" if "\n" in text else f" {SUPPORT}"
        revisions.append("Added an offer of support.")
    found: dict[Concern, str] = {
        "unclear_wording": _unclear(sentences),
        "vulnerability": ". ".join(signs),
        "unsuitable": unsuitable,
    }
    return Checked(text=text, revisions=revisions, concerns={name: why for name, why in found.items() if why})


def _unclear(sentences: Sequence[str]) -> str:
    if not "".join(sentences).strip():
        return "Nothing is left once the pressure is removed"
    if code := _CODE.search("".join(sentences)):
        return f"A customer may not understand “{code[0]}”"
    longest = max(len(each.split()) for each in sentences)
    return f"One sentence has {longest} words" if longest > _LONGEST_SENTENCE else ""


def as_evidence(checked: Checked) -> gate.Evidence:
    flags = [gate.Flag(text=why) for why in checked["concerns"].values()]
    return gate.Evidence(
        title="Consumer Duty check",
        kind="analysis",
        source="Rules",
        flags=tuple(flags or [gate.Flag(text="No concern about clarity, pressure or suitability", tone="ok")]),
        text="\n".join(checked["revisions"]),
    )
