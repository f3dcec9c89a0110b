"""A test of whether the candidate is worse, which may be looked at after every decision.

It is a sequential probability ratio test. The evidence is how much likelier the counts are if the candidate's odds of
a bad thread are higher, than if the two versions are alike. If they are alike, the evidence reaches N with a chance
of about 1 in N, however long and often one looks. docs/reference/releases.md has the method and its measured errors.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, lgamma, log

from ..core.rates import Rate


@dataclass(frozen=True)
class Sides:
    """Bad threads out of all, on each side, in one period."""

    stable: Rate
    candidate: Rate


@dataclass(frozen=True)
class RatioTest:
    odds: tuple[float, ...]
    """How many times worse the candidate is supposed to be. The evidence is the average for these."""
    needed: float

    def log_evidence(self, periods: Sequence[Sides]) -> float:
        """Each period is compared by itself, so that a hard week for both counts against neither."""
        for_each = [sum(_log_likelihood_ratio(sides, odds) for sides in periods) for odds in self.odds]
        return _log_of_sum(for_each) - log(len(for_each))

    def is_met_by(self, log_evidence: float) -> bool:
        return log_evidence >= log(self.needed)


FOR_OVERRIDES = RatioTest(odds=(2,), needed=20)
FOR_MISHAPS = RatioTest(odds=(2, 10), needed=400)
"""For failures and for unknown outcomes. It is stricter, so that the two add little to the chance of a false alarm."""


def _log_likelihood_ratio(sides: Sides, odds: float) -> float:
    """Compare the ways to share the bad threads between the sides. Given their total, the usual rate drops out."""
    stable = sides.stable
    candidate = sides.candidate
    bad = stable.count + candidate.count
    possible = range(max(0, bad - stable.total), min(bad, candidate.total) + 1)
    ways = [_log_ways(candidate.total, count) + _log_ways(stable.total, bad - count) for count in possible]
    weighted = [each + (count - candidate.count) * log(odds) for count, each in zip(possible, ways, strict=True)]
    return _log_of_sum(ways) - _log_of_sum(weighted)


def _log_ways(total: int, chosen: int) -> float:
    return lgamma(total + 1) - lgamma(chosen + 1) - lgamma(total - chosen + 1)


def _log_of_sum(logs: Sequence[float]) -> float:
    largest = max(logs)
    return largest + log(sum(exp(each - largest) for each in logs))
