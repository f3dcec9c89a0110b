"""What a benchmark found, and the table in which it is printed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..tables import markdown


@dataclass(frozen=True)
class Result:
    measure: str
    ours: float
    beside: float | None
    """None where the target is not a ratio."""
    unit: str
    most: float | None = None
    least: float | None = None

    @property
    def figure(self) -> float:
        return self.ours if self.beside is None else self.ours / self.beside

    @property
    def is_missed(self) -> bool:
        is_over = self.most is not None and self.figure > self.most
        return is_over or (self.least is not None and self.figure < self.least)

    def cells(self) -> list[str]:
        unit = f" {self.unit}".rstrip() if self.beside is None else "×"
        bounds = {"at most": self.most, "at least": self.least}
        target = " ".join(f"{words} {bound:g}{unit}" for words, bound in bounds.items() if bound is not None)
        beside = ["", ""] if self.beside is None else [self._amount(self.beside), f"{self.figure:.2f}×"]
        verdict = "**missed**" if self.is_missed else "met" if target else ""
        return [self.measure, self._amount(self.ours), *beside, target, verdict]

    def _amount(self, value: float) -> str:
        return f"{value:,.{0 if value >= 100 or value == int(value) else 1}f} {self.unit}".rstrip()


def percentile(samples: Sequence[float], percent: int) -> float:
    """By nearest rank, so it is always a value that was measured."""
    return sorted(samples)[math.ceil(len(samples) * percent / 100) - 1]


def table(results: Sequence[Result]) -> str:
    return markdown(["Measure", "Measured", "Beside", "Ratio", "Target", "Result"], (each.cells() for each in results))
