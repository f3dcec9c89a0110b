"""What a card application's thread keeps."""

from typing import Literal, TypedDict

from ..bank.files import Budget, Bureau, Cards, Support
from ..duty import Checked
from ..library.citing import Source
from ..turns import Conversation

Outcome = Literal["Approve", "Lower limit", "Decline"]


class Verdict(TypedDict):
    outcome: Outcome
    limit: str
    affordable: str
    cause: str
    confidence: float


class State(Conversation, total=False):
    wanted: str
    # A record is None if it could not be read.
    bureau: Bureau | None
    sanctions: str | None
    budget: Budget | None
    cards: Cards | None
    support: Support | None
    signs: list[str]
    verdict: Verdict
    sources: list[Source]
    reason: str
    checked: Checked | None
    attempts: int
