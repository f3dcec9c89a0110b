"""What a credit memo's thread keeps."""

from typing import TypedDict

from ..bank.files import Exposures, Financials, Security
from ..lending import Ratio
from ..library.citing import Source
from ..turns import Turn

FINAL_REASON = "Decline the request"
"""A rejection for this reason ends the thread. Any other sends the memo back."""


class Assessment(TypedDict):
    rating: str
    expected_loss: str
    exposure: str
    breaches: list[str]
    recommendation: str


class State(Turn, total=False):
    amount: str
    # A record or an estimate is None if it could not be read.
    financials: Financials | None
    exposures: Exposures | None
    sanctions: str | None
    security: Security | None
    pd: str | None
    lgd: str | None
    ead: str | None
    earlier_financials: Financials | None
    """Those that an approval was given on, before they changed."""
    policy: list[Source]
    ratios: list[Ratio]
    assessment: Assessment
    sources: list[Source]
    """The policy, and any passage found for a reviewer's feedback."""
    memo: str
    unfiled_edit: str
    """A reviewer's version that could not be filed."""
    contradictions: list[str]
    """Between that version and what is locked."""
    objections: list[str]
    feedback: list[str]
    drafts: int
    reviews: int
