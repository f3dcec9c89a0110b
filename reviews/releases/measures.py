"""What is counted of a canary's threads, and how much it tells against the candidate."""

from dataclasses import dataclass

from django.db.models import Count, F, Q, QuerySet, Sum, TextField, Value
from django.db.models.functions import Cast, Coalesce, Least, Lower, NullIf

from ..core.rates import Rate
from ..models import STEPS, Canary, CanaryThread
from . import sequential
from .repeats import Subjects, design_effect_of_difference
from .sequential import RatioTest, Sides

_FEWEST_BAD_SUBJECTS = 3
"""With fewer, nothing can tell a bad version from a hard customer."""


@dataclass(frozen=True)
class Measure:
    """A share of threads: those that are `counted`, of those that are `among`."""

    title: str
    among: Q
    counted: Q


@dataclass(frozen=True)
class Guard(Measure):
    """A measure by which a candidate is rolled back."""

    test: RatioTest


_HAS_RUN = Q(has_run=True)
OVERRIDDEN = Guard("Edited or rejected", Q(overridden__isnull=False), Q(overridden=True), sequential.FOR_OVERRIDES)
FAILED = Guard("Failed", _HAS_RUN, Q(has_failed=True), sequential.FOR_MISHAPS)
UNKNOWN = Guard("Unknown or contradicted outcome", _HAS_RUN, Q(has_unknown_outcome=True), sequential.FOR_MISHAPS)
GUARDS = (OVERRIDDEN, FAILED, UNKNOWN)
ASKED = Measure("Asked for a review", _HAS_RUN, Q(has_asked=True))
OVERRIDDEN_THOUGH_ALLOWED = Measure(
    "Edited or rejected, where an allow rule matched",
    Q(overridden_though_allowed__isnull=False),
    Q(overridden_though_allowed=True),
)


def chosen_by_hash(canary: Canary) -> QuerySet[CanaryThread]:
    """The threads that can be compared. Pilots were picked by a person, and may be harder or easier than the rest."""
    return canary.threads.filter(is_pilot=False)


def sides_of(threads: QuerySet[CanaryThread], measure: Measure) -> Sides:
    rows = threads.filter(measure.among).values_list("is_candidate")
    counts = rows.annotate(count=Count("pk", filter=measure.counted), total=Count("pk"))
    rates = {is_candidate: Rate(count, total) for is_candidate, count, total in counts}
    return Sides(stable=rates.get(False, Rate(0, 0)), candidate=rates.get(True, Rate(0, 0)))


def subjects_of(threads: QuerySet[CanaryThread], measure: Measure) -> list[Subjects]:
    """The stable version's subjects, then the candidate's. A thread with no subject is its own."""
    subject = Coalesce(NullIf(Lower("thread__subject"), Value("")), Cast("pk", TextField()), output_field=TextField())
    sides = []
    for is_candidate in (False, True):
        rows = threads.filter(measure.among, is_candidate=is_candidate).values(subject=subject)
        sums = rows.annotate(total=Count("pk"), count=Count("pk", filter=measure.counted)).aggregate(
            n=Sum("total"),
            k=Sum("count"),
            n_squared=Sum(F("total") * F("total")),
            k_squared=Sum(F("count") * F("count")),
            n_times_k=Sum(F("total") * F("count")),
            with_any_bad=Sum(Least("count", 1)),
        )
        sides.append(Subjects(**{name: int(value or 0) for name, value in sums.items()}))
    return sides


def log_evidence_against(canary: Canary, guard: Guard) -> float:
    threads = chosen_by_hash(canary)
    if canary.percent == STEPS[-1]:  # The stable version gets no more threads, so its earlier ones must serve.
        periods = [threads]
    else:
        periods = [threads.filter(percent=percent) for percent in STEPS if percent <= canary.percent]
    found = guard.test.log_evidence([sides_of(period, guard) for period in periods])
    if found <= 0:
        return found
    stable, candidate = subjects_of(threads, guard)
    if candidate.with_any_bad < _FEWEST_BAD_SUBJECTS:
        return 0
    return found / design_effect_of_difference([stable, candidate])
