"""Telling when people override an agent more often than they did."""

from ..core.rates import Rate

DRIFT_WINDOW = 50
BASELINE_WINDOW = 500
_FEWEST_FOR_DRIFT = 10
_DRIFT_MARGIN = 0.05


def has_drifted(recent: Rate, baseline: Rate) -> bool:
    """Whether the rate has risen by three standard errors and a margin: strict, as each override is a test."""
    usual = (baseline.count + 1) / (baseline.total + 5)  # With no history, one in five.
    return recent.total >= _FEWEST_FOR_DRIFT and recent.interval(z=3)[0] > usual + _DRIFT_MARGIN
