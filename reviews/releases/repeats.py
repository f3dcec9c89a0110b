"""Allowing for subjects that come again and again.

All of a subject's threads go to one side. If some subjects are harder than others, ten threads of one subject say
less about a version than one thread each of ten. The design effect is how many threads are then worth one.
"""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Subjects:
    """Sums over one side's subjects, where each has `n` threads, of which `k` are bad."""

    n: int
    k: int
    n_squared: int
    k_squared: int
    n_times_k: int
    with_any_bad: int
    """How many subjects have a bad thread."""

    @property
    def share(self) -> float:
        return self.k / self.n

    @property
    def excess_spread(self) -> float:
        """How much more the subjects' counts vary than those of unrelated threads would."""
        share = self.share
        seen = self.k_squared - 2 * share * self.n_times_k + share**2 * self.n_squared
        return seen - self.n * share * (1 - share)

    @property
    def most_excess_spread(self) -> float:
        """The excess if each subject's threads all ended alike."""
        return (self.n_squared - self.n) * self.share * (1 - self.share)

    def design_effect(self, likeness: float) -> float:
        usual_threads_of_a_subject = self.n_squared / self.n if self.n else 1
        return 1 + (usual_threads_of_a_subject - 1) * likeness


def likeness_within_subjects(sides: Sequence[Subjects]) -> float:
    """The correlation between two threads of one subject, from 0 to 1."""
    most = sum(side.most_excess_spread for side in sides if side.n)
    seen = sum(side.excess_spread for side in sides if side.n)
    return min(1, max(0, seen / most)) if most else 0


def design_effect_of_difference(sides: Sequence[Subjects]) -> float:
    """The smaller side weighs more, as it does in the error of the difference."""
    sides = [side for side in sides if side.n]
    if not sides:
        return 1
    likeness = likeness_within_subjects(sides)
    return sum(side.design_effect(likeness) / side.n for side in sides) / sum(1 / side.n for side in sides)
