"""Searching one shelf of the library by its words."""

import math
import re
from collections import Counter
from functools import cache

from .passages import Passage, in_force

_STOP_WORDS = (
    "a an and are as at be by can do does for from have how i if in is it me my not of on or that the there this to "
    "up was we what when where which who why will with you your"
)
_MIN_SCORE = 1.3


def terms(text: str) -> set[str]:
    joined = re.sub(r"\btop(?:s|ped|ping)?[ -]?ups?\b", "topup", text.lower())
    words = set(re.findall(r"[a-z]+", joined)) - set(_STOP_WORDS.split())
    return {re.sub(r"(.)\1$", r"\1", re.sub(r"(?<=\w{3})(ing|ed|es|e|s|y|ies|al|als)$", "", word)) for word in words}


@cache
def _index(shelf: str, in_text: bool) -> dict[Passage, dict[str, float]]:
    """Each passage's terms, with their weights. A term weighs more the fewer passages share it."""
    shelved = [each for each in in_force().values() if each.shelf == shelf]
    found = {each: terms(f"{each.title} {each.topics} {each.text if in_text else ''}") for each in shelved}
    counts = Counter(term for own in found.values() for term in own)
    return {each: {term: math.log(len(found) / counts[term]) for term in own} for each, own in found.items()}


def ranked(query: str, shelf: str, *, in_text: bool) -> dict[Passage, float]:
    """The passages that share a term with the query, best first. Titles and topics always count."""
    asked = terms(query)
    scores = {
        each: sum(weights[term] for term in sorted(shared))
        for each, weights in _index(shelf, in_text).items()
        if (shared := asked & weights.keys())
    }
    return dict(sorted(scores.items(), key=lambda pair: -pair[1]))


def search(question: str) -> list[Passage]:
    """For a customer's question: the best passage on payments, and a second if it is nearly as good."""
    scores = ranked(question, "payments", in_text=False)
    floor = max(_MIN_SCORE, 0.85 * max(scores.values(), default=0))
    return [each for each, score in scores.items() if score >= floor][:2]
