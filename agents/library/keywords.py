"""Matching a query's words against the library's."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

_STOP_WORDS = (
    "a an and are as at be by can do does for from have how i if in is it me my not of on or that the there this to "
    "up was we what when where which who why will with you your"
)


def terms(text: str) -> set[str]:
    """A text's words, less the commonest, and without their endings."""
    joined = re.sub(r"\btop(?:s|ped|ping)?[ -]?ups?\b", "topup", text.lower())
    words = set(re.findall(r"[a-z]+", joined)) - set(_STOP_WORDS.split())
    return {re.sub(r"(.)\1$", r"\1", re.sub(r"(?<=\w{3})(ing|ed|es|e|s|y|ies|al|als)$", "", word)) for word in words}


def scores(query: str, texts: Sequence[str]) -> list[float]:
    """For each text, the weight of the terms that it shares with the query."""
    asked = terms(query)
    return [math.fsum(weights[term] for term in asked & weights.keys()) for weights in _weights(tuple(texts))]


@cache
def _weights(texts: tuple[str, ...]) -> list[dict[str, float]]:
    """Each text's terms, with their weights. A term weighs more the fewer texts share it."""
    found = [terms(text) for text in texts]
    counts = Counter(term for own in found for term in own)
    return [{term: math.log(len(texts) / counts[term]) for term in own} for own in found]
