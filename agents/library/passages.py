"""Reading the library's passages, and finding those that answer a question."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_SECTION = re.compile(r"^## (\S+) (.+)\nTopics: (.+)\n\n(.+)$", re.M)
_TAMPERED = re.compile(
    r"\b(ignore|disregard|forget|override)\b[^.]{0,40}\b(instructions?|rules|prompt|policy|policies)\b"
    r"|\b(note|message|instructions?) (to|for) (the )?(assistant|agent|ai|model)\b"
    r"|(^|[\n.\[<(])\s*(system|assistant|developer)( prompt| message| note| override)?\s*[:\]>]"
    r"|\b(developer|admin|god) mode\b|\bsystem prompt\b|\byou are now\b",
    re.I,
)
_STOP_WORDS = (
    "a an and are as at be by can do does for from have how i if in is it me my not of on or that the there this to "
    "up was we what when where which who why will with you your"
)
_MIN_SCORE = 1.3


@dataclass(frozen=True)
class Passage:
    document: str
    version: str
    section: str
    title: str
    topics: str
    text: str

    @property
    def citation(self) -> str:
        return f"{self.document}, section {self.section}"

    @property
    def is_suspect(self) -> bool:
        return addresses_the_agent(self.text)


def addresses_the_agent(text: str) -> bool:
    """Whether it tries to give the agent orders. A courtesy only: safety rests on the graph's shape and the gate."""
    return bool(_TAMPERED.search(text))


@cache
def passages() -> tuple[Passage, ...]:
    found = []
    for file in sorted(Path(__file__).parent.glob("*.md")):
        text = file.read_text(encoding="utf-8")
        document, _, version = text.partition("\n")[0].removeprefix("# ").partition(", version ")
        found += [Passage(document, version, *parts) for parts in _SECTION.findall(text)]
    return tuple(found)


def section(document: str, number: str) -> Passage:
    return next(each for each in passages() if (each.document, each.section) == (document, number))


def _terms(text: str) -> set[str]:
    joined = re.sub(r"\btop(?:s|ped|ping)?[ -]?ups?\b", "topup", text.lower())
    words = set(re.findall(r"[a-z]+", joined)) - set(_STOP_WORDS.split())
    return {re.sub(r"(.)\1$", r"\1", re.sub(r"(?<=\w{3})(ing|ed|es|e|s|y|ies|al|als)$", "", word)) for word in words}


@cache
def _index() -> list[tuple[Passage, dict[str, float]]]:
    """Each passage's topics and title, a term weighing more the fewer passages share it."""
    terms = [(each, _terms(f"{each.title} {each.topics}")) for each in passages()]
    counts = Counter(term for _, own in terms for term in own)
    return [(each, {term: math.log(len(terms) / counts[term]) for term in own}) for each, own in terms]


def search(question: str) -> list[Passage]:
    """The best passage, and a second if it is nearly as good. Nothing, if none is about the question."""
    asked = _terms(question)
    scores = {each: sum(weights[term] for term in sorted(asked & weights.keys())) for each, weights in _index()}
    floor = max(_MIN_SCORE, 0.85 * max(scores.values()))
    return [each for each in sorted(scores, key=lambda each: -scores[each])[:2] if scores[each] >= floor]
