"""Finding policy: search, grade what comes back, and on a miss rewrite the query and try the second source."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from functools import cache

from .keywords import terms
from .passages import Passage, in_force
from .search import ranked

MAX_REWRITES = 2
_CANDIDATES_PER_SHELF = 6
_LEAST_CLOSENESS = 0.55
_IDLE = (
    "about add against allowed also any bank could explain get give happens has know many may much must need our pay "
    "please policy rule say should show someone still take tell their them they us use would"
)
_POLICY_WORDS = {
    r"home loans?": "mortgage",
    r"politicians?|ministers?": "politically exposed person",
    r"gearing|leverage": "debt earnings",
    r"ltv|loan[ -]to[ -]value": "mortgage price valuation",
    r"collateral": "security",
    r"compensat\w+|payouts?": "redress",
    r"blacklist\w*|watch ?lists?": "sanctions",
    r"kyc": "customer checks",
    r"turn(ed|s)? down|refus\w+": "decline",
    r"freelanc\w+|contractors?": "self-employed",
}


def shelves_after(rewrites: int) -> tuple[str, ...]:
    return ("policy",) if rewrites < MAX_REWRITES else ("policy", "guidance", "payments")


def candidates(query: str, rewrites: int) -> list[Passage]:
    shelves = shelves_after(rewrites)
    found = ranked(query, shelves)[: _CANDIDATES_PER_SHELF * len(shelves)]
    return [each.passage for each in found if not each.passage.is_suspect]


def relevant(query: str, passages: Sequence[Passage], rewrites: int) -> list[Passage]:
    """The passages that answer a query: those that have its words or, failing that on the last try, its meaning.

    Meaning comes last, or a passage that is merely close would hide the right one in the second source.
    """
    found = [each for each in passages if is_relevant(query, each)]
    if found or rewrites < MAX_REWRITES:
        return found
    # Only the best match will do. If that one is withheld, the next is no stand-in for it.
    best = ranked(query, shelves_after(rewrites))[:1]
    return [each.passage for each in best if each.passage in passages and each.meaning >= _LEAST_CLOSENESS]


def is_relevant(query: str, passage: Passage) -> bool:
    """Whether a passage has three fifths of the query, by weight. A word that the whole library lacks weighs most."""
    held = _terms(passage)
    counts = _counts()
    weights = {term: math.log(len(in_force()) / max(counts[term], 1)) for term in terms(query) - terms(_IDLE)}
    return math.fsum(weights[term] for term in weights.keys() & held) > 0.6 * math.fsum(weights.values())


def _terms(passage: Passage) -> set[str]:
    return terms(f"{passage.title} {passage.topics} {passage.text}")


@cache
def _counts() -> Counter[str]:
    return Counter(term for each in in_force().values() for term in _terms(each))


@cache
def _vocabulary() -> list[str]:
    text = " ".join(f"{each.title} {each.topics} {each.text}" for each in in_force().values())
    return sorted(set(re.findall("[a-z]{5,}", text.lower())))


def rewrite(query: str) -> str:
    """The query in the library's own words and spelling. No word is dropped, or it would ask something else."""
    for everyday, official in _POLICY_WORDS.items():
        query = re.sub(rf"\b(?:{everyday})\b(?:['’]s\b)?", official, query, flags=re.I)
    return re.sub(
        r"\b[a-z]{6,30}\b",
        lambda word: next(iter(get_close_matches(word[0], _vocabulary(), n=1, cutoff=0.87)), word[0]),
        query.lower(),
    )


def retrieve(query: str) -> Passage | None:
    """The best relevant passage. The research agent takes the same steps as nodes."""
    for rewrites in range(MAX_REWRITES + 1):
        if found := relevant(query, candidates(query, rewrites), rewrites):
            return found[0]
        query = rewrite(query[:500])
    return None
