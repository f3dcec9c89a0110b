"""How well a judge's scores agree with people's ratings, and whether that is enough to trust it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import log, log2, sqrt
from statistics import fmean

from ..rules.facts import SCALE

FEWEST_RATINGS = 50
MOST_RATINGS = 200
LATEST_RATINGS = 30
LEAST_KAPPA = 0.4
_FEWEST_TO_SHOW = 10
_ERROR_RATE = 0.05
_MIXING = 10
"""It makes the intervals tightest at about a hundred ratings."""
_RANDOM_RATINGS = 2
"""Added before an interval is worked out, or a few lucky matches on rare scores would seem to leave no doubt."""

Cells = Mapping[tuple[int, int], float]
"""How often each pair of a judge's score and a person's rating came up."""


@dataclass(frozen=True)
class Pair:
    """One proposal, as the judge scored it and as a person rated it."""

    scores: Mapping[str, int]
    ratings: Mapping[str, int]
    length: int

    @property
    def lead(self) -> float:
        """How far the judge is above the person, on average."""
        return fmean(self.scores[name] - rating for name, rating in self.ratings.items())

    @property
    def miss(self) -> int:
        return sum((self.scores[name] - rating) ** 2 for name, rating in self.ratings.items())


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    @property
    def percents(self) -> list[int]:
        """Where its low end, its value and its high end lie on a scale from 0 to 1."""
        return [round(100 * max(each, 0)) for each in (self.low, self.value, self.high)]


@dataclass(frozen=True)
class Agreement:
    """The agreement on one criterion."""

    name: str
    kappa: Estimate
    latest_kappa: float
    judges_mean: float
    peoples_mean: float

    @property
    def shortfall(self) -> str:
        if self.kappa.low < LEAST_KAPPA:
            return f"On “{self.name}”, its agreement may be below {LEAST_KAPPA}."
        if self.latest_kappa < LEAST_KAPPA:
            return f"On “{self.name}”, its agreement in the latest {LATEST_RATINGS} ratings is below {LEAST_KAPPA}."
        return ""


@dataclass(frozen=True)
class Trust:
    count: int
    criteria: list[Agreement]
    """Empty while there are too few ratings to say anything."""

    @property
    def shortfall(self) -> str:
        """Why the judge is not trusted, or ""."""
        if self.count < FEWEST_RATINGS:
            return f"It has {self.count} of the {FEWEST_RATINGS} ratings that it needs."
        return " ".join(each.shortfall for each in self.criteria if each.shortfall)

    @property
    def is_trusted(self) -> bool:
        return not self.shortfall


def trust_in(pairs: Sequence[Pair]) -> Trust:
    """Weigh one judge's pairs, which come oldest first."""
    pairs = pairs[-MOST_RATINGS:]
    names = pairs[0].scores if len(pairs) >= _FEWEST_TO_SHOW else ()
    return Trust(len(pairs), [_agreement_on(name, pairs) for name in names])


def _agreement_on(name: str, pairs: Sequence[Pair]) -> Agreement:
    given = [(pair.scores[name], pair.ratings[name]) for pair in pairs]
    cells = Counter(given)
    by_chance = _gap_by_chance(cells)
    # Chance is taken from all of the ratings, since a run of sound proposals leaves little to disagree about.
    latest_gap = _gap(Counter(given[-LATEST_RATINGS:]))
    kappa = 1 - _gap(cells) / by_chance if by_chance else 0
    low, high = _interval(cells, len(pairs))
    return Agreement(
        name=name,
        kappa=Estimate(kappa, min(low, kappa), max(high, kappa)),
        latest_kappa=1 - latest_gap / by_chance if by_chance else 0,
        judges_mean=fmean(score for score, _ in given),
        peoples_mean=fmean(rating for _, rating in given),
    )


def _gap(cells: Cells) -> float:
    """The mean squared gap between a score and its rating. Quadratic weighted kappa is 1 less its share of chance's."""
    return sum(count * (score - rating) ** 2 for (score, rating), count in cells.items()) / sum(cells.values())


def _gap_by_chance(cells: Cells) -> float:
    to_ratings, _ = _gaps_from_each_point(cells)
    return sum(count * to_ratings[score] for (score, _), count in cells.items()) / sum(cells.values())


def _gaps_from_each_point(cells: Cells) -> tuple[dict[int, float], dict[int, float]]:
    """For each point of the scale, its mean squared gap to all of the ratings, and to all of the scores."""
    total = sum(cells.values())
    to_ratings = dict.fromkeys(SCALE, 0.0)
    to_scores = dict.fromkeys(SCALE, 0.0)
    for point, ((score, rating), count) in product(SCALE, cells.items()):
        to_ratings[point] += count * (point - rating) ** 2 / total
        to_scores[point] += count * (point - score) ** 2 / total
    return to_ratings, to_scores


def _interval(seen: Cells, count: int) -> tuple[float, float]:
    """An interval for kappa, from its large-sample variance (Fleiss, Cohen and Everitt's)."""
    cells = {cell: seen.get(cell, 0) + _RANDOM_RATINGS / len(SCALE) ** 2 for cell in product(SCALE, SCALE)}
    by_chance = _gap_by_chance(cells)
    share = _gap(cells) / by_chance
    to_ratings, to_scores = _gaps_from_each_point(cells)
    squares = 0.0
    for (score, rating), weight in cells.items():
        influence = share * (to_ratings[score] + to_scores[rating] - by_chance) - (score - rating) ** 2
        squares += weight * influence**2
    margin = _standard_errors(count) * sqrt(squares) / (by_chance * sum(cells.values()))
    return max(1 - share - margin, -1), min(1 - share + margin, 1)


def _standard_errors(count: int) -> float:
    """How wide an interval must be to allow for a look after every rating: Robbins's normal mixture. It is about 3."""
    return sqrt((1 + _MIXING / count) * log((1 + count / _MIXING) / _ERROR_RATE**2))


def length_bias(pairs: Sequence[Pair]) -> Estimate | None:
    """The points that the judge gives beyond people's for each doubling of length. None if it cannot be told."""
    if len(pairs) < _FEWEST_TO_SHOW or len({pair.length for pair in pairs}) < 3:
        return None
    middle = fmean(log2(pair.length) for pair in pairs)
    usual_lead = fmean(pair.lead for pair in pairs)
    points = [(log2(pair.length) - middle, pair.lead - usual_lead) for pair in pairs]
    spread = sum(size**2 for size, _ in points)
    slope = sum(size * lead for size, lead in points) / spread
    variance = sum((lead - slope * size) ** 2 for size, lead in points) / (len(points) - 2)
    margin = _standard_errors(len(points)) * sqrt(variance / spread)
    if margin > max(SCALE) - min(SCALE):  # The proposals are all about as long.
        return None
    return Estimate(slope, slope - margin, slope + margin)
