"""What Merehaven answers. Fields that a later release adds are ignored."""

from typing import Any, Literal

from pydantic import Field

from .domain.proposals import Action, DecisionType, Frozen


class Request(Frozen):
    id: str
    thread: str
    status: Literal["waiting", "decided", "taken", "withdrawn"]
    url: str
    agent: str
    key: str
    reference: str
    resumes: str
    held_by: str
    """Why a decided request cannot be taken yet, or ""."""
    cause: str
    """Why it was withdrawn, or needs attention."""


class Decision(Frozen):
    id: str
    type: DecisionType
    action: Action | None
    """What may now be done, with any edit applied. None unless it was approved or edited."""
    message: str


class Terms(Frozen):
    """What a resumed graph is held to."""

    repeatable: tuple[str, ...] = ()
    ignored_fields: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()
    is_bare: bool = False


class Taken(Frozen):
    request: str
    """The request's id."""
    attempt: str
    answer: Any = None
    """The dialect's resume value."""
    decisions: tuple[Decision, ...]
    """One for each of the request's reviews, in order."""
    terms: Terms = Field(default=Terms(), repr=False)


class Thread(Frozen):
    id: str
    agent: str
    status: Literal["queued", "running", "waiting", "finished", "cancelled", "failed"]
    subject: str
    reference: str
    is_cancelling: bool
    cause: str
    values: Any = None


class Event(Frozen):
    id: str = ""
    kind: str
    """`status`, `step` or `token`."""
    data: dict[str, Any]
