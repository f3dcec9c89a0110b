"""Any other payload. Only its author knows what "yes" looks like, so nothing is offered but respond."""

from collections.abc import Sequence

from ..proposals import DecisionType, Proposal
from ..threads import Resume
from ..words import label
from .base import Answer, Dialect, question_in


class FreeForm(Dialect):
    name = "free_form"

    def matches(self) -> bool:
        return True

    def read(self) -> list[Proposal]:
        question, evidence = question_in(self.interrupt.value)
        question = question or f"The agent is waiting for an answer at “{label(self.interrupt.node)}”"
        return [
            Proposal(
                title=question,
                question=question,
                why="The agent asked a question",
                allowed=(DecisionType.RESPOND,),
                evidence=evidence,
                node=self.interrupt.node,
            )
        ]

    def write(self, answers: Sequence[Answer]) -> Resume:
        (answer,) = answers
        return Resume(answer.submission.response)
