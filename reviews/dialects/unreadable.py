"""A payload that no dialect could read. It is never dropped: a person sees the cause."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..domain.proposals import DecisionType, Evidence, Proposal
from ..domain.threads import Cancel, Resume
from ..domain.values import as_text
from .base import Answer, Dialect

_EXCERPT = 2_000


@dataclass(frozen=True)
class Unreadable(Dialect):
    cause: str = ""
    whole: bool = False
    """Whether the payload can be shown in full. Nobody may answer what they could not read."""

    name = "unreadable"
    can_say_no = False

    def matches(self) -> bool:
        return False

    def read(self) -> list[Proposal]:
        payload = self.interrupt.value
        shown = (
            Evidence(title="What the agent sent", data=payload)
            if self.whole
            else Evidence(title="The start of what the agent sent", text=as_text(payload)[:_EXCERPT] + "…")
        )
        return [
            Proposal(
                title="A request that could not be read",
                question="What should become of this thread?",
                why="Unreadable payload",
                fault=self.cause,
                allowed=(DecisionType.REJECT, DecisionType.RESPOND) if self.whole else (DecisionType.REJECT,),
                evidence=(shown,),
                consequences={
                    DecisionType.REJECT: "The thread is cancelled. The agent does nothing more.",
                    DecisionType.RESPOND: "The agent receives exactly this, unchecked, and may act on it.",
                },
            )
        ]

    def write(self, answers: Sequence[Answer]) -> Resume | Cancel:
        (answer,) = answers
        given = answer.submission
        return Cancel() if given.type is DecisionType.REJECT else Resume(given.response)
