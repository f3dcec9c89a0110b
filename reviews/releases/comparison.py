"""The two sides of a canary, figure by figure, each with its 95% interval."""

from dataclasses import dataclass
from math import exp, log, sqrt

from django.db.models import Avg, Count, QuerySet, StdDev

from ..core.rates import Rate
from ..domain.values import JsonObject
from ..domain.words import counted
from ..models import Canary, CanaryThread
from .measures import GUARDS, OVERRIDDEN, Guard, Measure, chosen_by_hash, log_evidence_against, sides_of, subjects_of
from .repeats import likeness_within_subjects

_Z = 1.96
_FEWEST_FOR_A_MEAN = 10
_ENOUGH_DECISIONS = 100
"""About as many as it usually takes to catch a doubled override rate."""


@dataclass(frozen=True)
class Estimate:
    value: float
    total: int
    """How many threads it rests on."""
    interval: tuple[float, float] | None
    count: int | None = None
    """For a share: how many of those threads."""


@dataclass(frozen=True)
class Figure:
    title: str
    stable: Estimate
    candidate: Estimate


@dataclass(frozen=True)
class Evidence:
    """How near one measure is to rolling the candidate back."""

    title: str
    ratio: float
    needed: float

    @property
    def progress(self) -> float:
        """From 0, for nothing against it, to 1."""
        return min(1, log(max(1, self.ratio)) / log(self.needed))


def share_of(threads: QuerySet[CanaryThread], measure: Measure) -> Figure:
    """A share on each side. Its interval is wider where a few subjects have many threads that end alike."""
    sides = subjects_of(threads, measure)
    likeness = likeness_within_subjects(sides)
    estimates = []
    for side in sides:
        rate = Rate(side.k, side.n)
        interval = rate.interval(_Z * sqrt(side.design_effect(likeness))) if side.n else None
        estimates.append(Estimate(rate.share, side.n, interval, count=side.k))
    return Figure(measure.title, *estimates)


def mean_of(threads: QuerySet[CanaryThread], field: str, title: str) -> Figure:
    estimates = []
    for is_candidate in (False, True):
        rows = threads.filter(is_candidate=is_candidate, has_run=True, was_refused=False)
        found = rows.aggregate(mean=Avg(field, default=0), spread=StdDev(field, sample=True), total=Count("pk"))
        interval = None
        if found["total"] >= _FEWEST_FOR_A_MEAN:
            margin = _Z * found["spread"] / sqrt(found["total"])
            interval = (max(0, found["mean"] - margin), found["mean"] + margin)
        estimates.append(Estimate(found["mean"], found["total"], interval))
    return Figure(title, *estimates)


def evidence_on(canary: Canary, guard: Guard) -> Evidence:
    capped = min(log_evidence_against(canary, guard), log(guard.test.needed))
    return Evidence(guard.title, exp(capped), guard.test.needed)


def thin_evidence(canary: Canary) -> str:
    """A caution for those who take the next step, or "" once both sides have had enough decisions."""
    sides = sides_of(chosen_by_hash(canary), OVERRIDDEN)
    if min(sides.candidate.total, sides.stable.total) >= _ENOUGH_DECISIONS:
        return ""
    own = counted(sides.candidate.total, "thread")
    decided = f"{own} of the candidate’s and {sides.stable.total:,} of the stable version’s"
    return f"There is little to go on: decisions on {decided}. A worse version could pass unnoticed."


def evidence_of(canary: Canary) -> JsonObject:
    """The counts for a receipt."""
    found = {guard.title: sides_of(chosen_by_hash(canary), guard) for guard in GUARDS}
    return {title: {"stable": str(sides.stable), "candidate": str(sides.candidate)} for title, sides in found.items()}
