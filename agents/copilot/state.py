"""What a copilot thread keeps, and the part of it that the teams share."""

from typing import Any, Literal, TypedDict

from ..bank.files import Exposures, Financials
from ..library.citing import Source
from ..turns import Context, Turn

Stance = Literal["Supports", "Has doubts", "Opposes", "Notes", "Cannot say"]


class Claim(TypedDict):
    """Something that was said. It is shown, and never calculated with."""

    said: str
    noted_at: str


class Opinion(TypedDict):
    stance: Stance
    reason: str
    source: Source | None


class Finding(Opinion):
    """One specialist's opinion."""

    team: str
    specialist: str


class Brief(Context, total=False):
    """The state that the teams share. A subgraph hands all of it back, so no key here has a reducer."""

    financials: Financials | None
    exposures: Exposures | None
    increase: str
    """Empty if none is asked for."""
    claims: list[Claim]
    path: list[Finding]
    """In the order that the specialists spoke. A thread that paused before there were teams has none."""
    opinions: dict[str, Opinion]
    """For each team, its gravest finding."""
    sanctions: str | None
    next: str
    """The top supervisor's choice: a team, or "finish"."""
    next_specialist: str
    team_turns: int
    obstacle: str
    approval: dict[str, Any] | None


class State(Brief, Turn, total=False):
    turns: int


def findings_of(state: Brief, team: str) -> list[Finding]:
    return [each for each in state.get("path", []) if each["team"] == team]
