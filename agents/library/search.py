"""Ranking passages for a query: their sentences are matched by keywords and by meaning, and the two scores fused."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from . import embeddings, keywords
from .keywords import terms
from .passages import Passage, in_force

__all__ = ["Match", "ranked", "search", "terms"]

# These were tuned with all-MiniLM-L6-v2: see docs/reference/sandbox/retrieval.md.
_KEYWORD_WEIGHT = 0.03
_LEAST_HEADING = 1.3
_LEAST_FUSED = 0.4
_NEARLY_AS_GOOD = 0.9


@dataclass(frozen=True, kw_only=True)
class Match:
    passage: Passage
    heading: float
    """The keyword score of its title and topics."""
    sentence: float
    """The keyword score of its best sentence."""
    meaning: float
    """The similarity of its two closest sentences. It is 0 with no embedding model."""

    @property
    def score(self) -> float:
        return self.meaning + _KEYWORD_WEIGHT * (self.heading + self.sentence) / 2


def ranked(query: str, shelves: Sequence[str]) -> list[Match]:
    """The passages on these shelves that match at all, best first. Superseded versions are left out beforehand."""
    passages = [each for each in in_force().values() if each.shelf in shelves]
    sentences = [sentence for each in passages for sentence in each.sentences]
    by_heading = keywords.scores(query, [f"{each.title} {each.topics}" for each in passages])
    by_keywords = dict(zip(sentences, keywords.scores(query, sentences), strict=True))
    matches = [
        Match(
            passage=passage,
            heading=heading,
            sentence=max(by_keywords[each] for each in passage.sentences),
            meaning=_closeness(query, passage),
        )
        for passage, heading in zip(passages, by_heading, strict=True)
    ]
    return sorted((each for each in matches if each.score > 0), key=lambda each: -each.score)


def _closeness(query: str, passage: Passage) -> float:
    """How close a passage is to the query in meaning. Two sentences count, since one may be close by chance."""
    if not embeddings.model_name():
        return 0
    return fmean(sorted(embeddings.similarities(query, passage.sentences))[-2:])


def search(question: str) -> list[Passage]:
    """For a customer's question: the best passage on payments, and a second if it is nearly as good."""
    found = [each for each in ranked(question, ["payments"]) if _is_on_topic(each)]
    return [each.passage for each in found[:2] if each.score >= _NEARLY_AS_GOOD * found[0].score]


def _is_on_topic(match: Match) -> bool:
    """Whether a match is good enough to cite. Some passage is always the closest, whatever is asked."""
    if embeddings.model_name():
        return match.score >= _LEAST_FUSED
    return match.heading >= _LEAST_HEADING
