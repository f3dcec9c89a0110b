"""An interrupt with a `response_schema`: a question whose answer is a form."""

from collections.abc import Sequence

from ..domain.proposals import DecisionType, Proposal
from ..domain.threads import Resume
from ..domain.values import as_text, to_json
from ..domain.words import label
from .base import Answer, Dialect, question_in


class Typed(Dialect):
    name = "typed"

    def matches(self) -> bool:
        return bool(self.interrupt.response_schema)

    def read(self) -> list[Proposal]:
        schema = to_json(self.interrupt.response_schema)
        question, evidence = question_in(self.interrupt.value)
        form = f"Fill in the form: {label(as_text(schema['title']))}" if "title" in schema else "Fill in a form"
        return [
            Proposal(
                title=question or form,
                question=question or form,
                why="The agent asked for a form",
                allowed=(DecisionType.RESPOND,),
                evidence=evidence,
                node=self.interrupt.node,
                response_schema=schema,
            )
        ]

    def write(self, answers: Sequence[Answer]) -> Resume:
        (answer,) = answers
        return Resume(answer.submission.response)
