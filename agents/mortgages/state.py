"""What a mortgage application's thread keeps."""

from typing import Any, Literal, TypedDict

from ..chat import Use
from ..duty import Checked
from ..library.citing import Source
from ..turns import Conversation

Topic = Literal["income", "office"]


class Step(TypedDict):
    """One tool call of the loop."""

    tool: str
    args: dict[str, Any]
    result: str
    facts: dict[str, Any] | None
    """The bank's records behind the result. None for a question, or a call that failed."""
    is_error: bool


class Trace(TypedDict):
    steps: list[Step]
    consulted: list[Use]


class Verdict(TypedDict):
    outcome: str
    amount: str
    wording: Checked


class State(Conversation, total=False):
    loan: str
    steps: list[Step]
    obstacle: str
    """Why no decision can be proposed."""
    verdict: Verdict
    sources: list[Source]
