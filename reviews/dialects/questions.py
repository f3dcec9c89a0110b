"""deepagents' `ask_user`: each question is a review, and their answers go back together."""

from collections.abc import Sequence

from pydantic import Field

from ..domain.proposals import DecisionType, Frozen, Proposal
from ..domain.schemas import TEXT
from ..domain.threads import Resume
from ..domain.values import Json, as_text
from .base import Answer, Dialect


class _Question(Frozen):
    question: str = Field(min_length=1)
    choices: tuple[Json, ...] | None = None


class _Questions(Frozen):
    questions: tuple[_Question, ...] = Field(min_length=1)


class Questions(Dialect):
    name = "ask_user"

    def matches(self) -> bool:
        payload = self.interrupt.value
        return isinstance(payload, dict) and payload.get("type") == "ask_user" and "questions" in payload

    def read(self) -> list[Proposal]:
        return [_proposal(asked) for asked in _Questions.model_validate(self.interrupt.value).questions]

    def write(self, answers: Sequence[Answer]) -> Resume:
        return Resume({"answers": [answer.submission.response for answer in answers]})


def _proposal(asked: _Question) -> Proposal:
    # The tool promises its model that people may answer outside the choices, so they only suggest.
    choices = [as_text(item.get("value", item) if isinstance(item, dict) else item) for item in asked.choices or ()]
    return Proposal(
        title=asked.question,
        question=asked.question,
        why="The agent asked a question",
        allowed=(DecisionType.RESPOND,),
        response_schema=TEXT | ({"examples": choices} if choices else {}),
    )
