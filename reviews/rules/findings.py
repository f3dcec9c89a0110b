"""What rules can ask beyond the proposal itself: how it compares with its evidence, and with earlier cases."""

from collections.abc import Sequence
from decimal import Decimal

UNMARKED = "unmarked"
MARK_WORDS = {
    "differs": "differs from a tool’s result",
    "same": "is in a tool’s result",
    "said": "is only in a message",
    "nowhere": "is found nowhere",
}


class CannotTell(Exception):
    """Why a fact is not known for this request, in words that follow "and"."""


class Findings:
    """The questions. This class knows no answers: `reviews/evidence/findings.py` looks them up when a rule asks."""

    def marks(self, argument: str) -> Sequence[str]:
        """The mark of each value of this argument, or of every argument if it is ""."""
        raise CannotTell("its evidence is not at hand")

    def is_duplicate(self) -> bool:
        raise CannotTell("earlier cases are not at hand")

    def is_first_time(self) -> bool:
        raise CannotTell("earlier cases are not at hand")

    def total(self, minutes: int, *, for_counterparty: bool) -> Decimal:
        """This request's amount and the others of its subject or counterparty, in its currency."""
        raise CannotTell("earlier cases are not at hand")


NO_FINDINGS = Findings()
