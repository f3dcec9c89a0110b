"""What a restructuring's thread keeps. Computed figures are decimal text."""

from typing import TypedDict

from ..bank.files import Exposures, Financials, Guarantee, Loan, Security
from ..library.citing import Source
from ..planning.state import Planning
from ..turns import Turn


class Position(TypedDict):
    """What the company owes us, and on what terms."""

    exposures: Exposures
    loan: Loan
    security: Security


class Terms(TypedDict):
    """The loan as an option would leave it."""

    option: str
    years: int
    """0 if it must be repaid now."""
    rate_percent: str
    covenant: str
    pledged: int


class Stressed(TypedDict):
    """One option in one scenario."""

    option: str
    scenario: str
    cover: str
    """Earnings over a year's payments. It and `debt_to_earnings` are empty for an exit."""
    debt_to_earnings: str
    holds: bool
    loss: str
    """What we would lose if the company then failed."""


class State(Turn, Planning, total=False):
    company: str
    options: list[str]
    scenarios: list[str]
    position: Position | None
    accounts: Financials | None
    debt_to_earnings: str
    """Empty if there are no earnings."""
    guarantee: Guarantee | None
    sources: list[Source]
    terms: list[Terms]
    stressed: list[Stressed]
    recommended: str
    paper: str
