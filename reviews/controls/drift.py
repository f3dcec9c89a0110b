"""The release ladder: how far an agent is trusted, and the signs that it should be trusted less."""

from enum import StrEnum

from ..core.rates import Rate

DRIFT_WINDOW = 50
BASELINE_WINDOW = 500
_FEWEST_FOR_DRIFT = 10
_DRIFT_MARGIN = 0.05


class Stage(StrEnum):
    INSPECT = "inspect"
    SHADOW = "shadow"
    ASSISTED = "assisted"
    BOUNDED = "bounded"

    @property
    def height(self) -> int:
        return list(Stage).index(self)

    @property
    def meaning(self) -> str:
        return _MEANINGS[self]


_MEANINGS = {
    Stage.INSPECT: "Its requests are visible. Nobody decides them, and nothing is delivered.",
    Stage.SHADOW: "Decisions are recorded, but the agent is always told no, or left paused if it cannot be.",
    Stage.ASSISTED: "People approve everything. Allow rules only record what they would have done.",
    Stage.BOUNDED: "Allow rules act, within a daily count and value.",
}


def has_drifted(recent: Rate, baseline: Rate) -> bool:
    """It is asked after every override, so the test is strict: three standard errors, and a margin."""
    usual = (baseline.count + 1) / (baseline.total + 5)  # With no history, one in five.
    return recent.total >= _FEWEST_FOR_DRIFT and recent.interval(z=3)[0] > usual + _DRIFT_MARGIN
