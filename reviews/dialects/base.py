"""The one interface that every shape of interrupt is read and answered through."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from ..domain.decisions import Submission
from ..domain.mappings import AnswerMapping
from ..domain.proposals import Evidence, Proposal
from ..domain.threads import Interrupt, Reply
from ..domain.values import Json, content_of, members

QUESTION_KEYS = ("question", "prompt", "message", "title", "instruction", "task")


@dataclass(frozen=True)
class Answer:
    """A recorded decision on one of the interrupt's proposals."""

    decision_id: str
    submission: Submission
    reviewer: str = ""
    """The name of the account that gave the last approval, or "policy"."""
    time: str = ""
    """When it was decided, in ISO 8601."""
    idempotency_key: str = ""

    @property
    def placeholders(self) -> dict[str, object]:
        """The value of each placeholder that an answer mapping may use."""
        return {"$message": self.submission.response, "$reviewer": self.reviewer, "$time": self.time}


@dataclass(frozen=True)
class Dialect(ABC):
    interrupt: Interrupt
    mapping: AnswerMapping | None = None

    name: ClassVar[str]
    can_say_no: ClassVar[bool] = True
    """False where a rejection cancels the thread instead."""

    @abstractmethod
    def matches(self) -> bool:
        """Whether the payload means to be of this dialect, even if it turns out to be malformed."""

    @abstractmethod
    def read(self) -> list[Proposal]:
        """One proposal for each review. Raises ValueError for a malformed payload."""

    @abstractmethod
    def write(self, answers: Sequence[Answer]) -> Reply:
        """The reply for one answer to each proposal, in the order read."""


def own(raw: Any, *path: str | int) -> Any:
    """A part of the payload in the agent's own types, whether it used dicts or models."""
    for step in path:
        parts = members(raw)
        raw = content_of(raw)[int(step)] if parts is None else parts[str(step)]
    return raw


def described(markdown: str | None) -> tuple[Evidence, ...]:
    return (Evidence(title="What the agent says", markdown=markdown),) if markdown else ()


def question_in(payload: Json) -> tuple[str | None, tuple[Evidence, ...]]:
    """An unknown payload's question, if it plainly has one, and the rest of it as evidence."""
    if isinstance(payload, str):
        return payload or None, ()
    question = None
    if isinstance(payload, dict):
        key = next((key for key in QUESTION_KEYS if isinstance(payload.get(key), str) and payload[key]), None)
        question = payload[key] if key else None
        payload = {name: item for name, item in payload.items() if name != key} or None
    return question, () if payload is None else (Evidence(title="What the agent sent", data=payload),)
