"""A count out of a total, and how far to trust it."""

from dataclasses import dataclass
from math import sqrt

_FEWEST_TO_COMPARE = 20
_MARGIN = 0.05


@dataclass(frozen=True)
class Rate:
    count: int
    total: int

    @property
    def share(self) -> float:
        return self.count / self.total if self.total else 0

    def interval(self, z: float = 1.96) -> tuple[float, float]:
        """Wilson's score interval; 95% by default."""
        if not self.total:
            return 0, 1
        weight = z * z / self.total
        middle = self.share + weight / 2
        spread = sqrt(weight * self.share * (1 - self.share) + weight * weight / 4)
        return max(0, (middle - spread) / (1 + weight)), min(1, (middle + spread) / (1 + weight))

    def has_left(self, baseline: "Rate") -> bool:
        """Whether it is three standard errors and five points from the baseline. Strict, as it is asked often."""
        if min(self.total, baseline.total) < _FEWEST_TO_COMPARE:
            return False
        pooled = (self.count + baseline.count) / (self.total + baseline.total)
        error = sqrt(pooled * (1 - pooled) * (1 / self.total + 1 / baseline.total))
        return abs(self.share - baseline.share) > max(3 * error, _MARGIN)

    def __str__(self) -> str:
        return f"{self.count:,} of {self.total:,}" + (f" ({self.share:.0%})" if self.total else "")
