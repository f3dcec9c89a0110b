"""Any other payload. It is answered with a response: any at all, unless the node's source shows which it can use."""

from collections.abc import Sequence

from ..domain.proposals import DecisionType, Proposal
from ..domain.threads import Resume
from ..domain.words import label
from .base import Answer, Dialect, question_in

_ANY_TEXT_IS_YES = (
    "The agent will go on. It tests your response for truth, so any text counts as yes. To stop it, reject."
)
_ANYTHING = "The agent will go on with your response, whatever it says. To stop it, reject."
_A_CHOICE = "The agent receives your answer, and goes on."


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
                response_schema=self.interrupt.answer_schema,
                consequences={DecisionType.RESPOND: self._consequence()},
            )
        ]

    def _consequence(self) -> str:
        if self.interrupt.answer_schema:
            return _A_CHOICE
        return _ANY_TEXT_IS_YES if self.interrupt.takes_any_text_as_yes else _ANYTHING

    def write(self, answers: Sequence[Answer]) -> Resume:
        (answer,) = answers
        return Resume(answer.submission.response)
