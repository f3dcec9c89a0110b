"""What a copilot thread keeps, and the part of it that the specialists share."""

from typing import Any, Literal, TypedDict

from ..bank.files import Diligence, Exposures, Financials
from ..library.citing import Source
from ..turns import Context, Turn

Specialist = Literal["credit", "compliance", "product"]
Stance = Literal["Supports", "Has doubts", "Opposes", "Notes", "Cannot say"]


class Claim(TypedDict):
    """Something that was said. It is shown, and never calculated with."""

    said: str
    noted_at: str


class Opinion(TypedDict):
    stance: Stance
    reason: str
    source: Source | None


class Brief(Context, total=False):
    """The state that the specialists share. A subgraph hands all of it back, so no key here has a reducer."""

    financials: Financials | None
    exposures: Exposures | None
    increase: str
    """Empty if none is asked for."""
    claims: list[Claim]
    opinions: dict[Specialist, Opinion]
    sanctions: str | None
    diligence: Diligence | None
    next: str
    approval: dict[str, Any] | None


class State(Brief, Turn, total=False):
    obstacle: str
    turns: int
