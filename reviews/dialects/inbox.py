"""LangChain's Agent Inbox format: one request, or a list of them."""

from collections.abc import Sequence

from pydantic import Field

from ..domain.decisions import Submission
from ..domain.proposals import Action, DecisionType, Frozen, Proposal
from ..domain.schemas import TEXT, infer_schema
from ..domain.threads import Resume
from ..domain.values import Json, JsonObject, content_of, members, restore
from ..domain.words import label
from .base import Answer, Dialect, described, own


class _ActionRequest(Frozen):
    action: str = Field(min_length=1)
    args: JsonObject = Field(default_factory=dict)


class _Config(Frozen):
    allow_accept: bool = False
    allow_edit: bool = False
    allow_ignore: bool = False
    allow_respond: bool = False


class _Request(Frozen):
    action_request: _ActionRequest
    config: _Config
    description: str | None = None


class AgentInbox(Dialect):
    name = "agent_inbox"

    def matches(self) -> bool:
        return any(isinstance(item, dict) and "action_request" in item for item in _listed(self.interrupt.value))

    def read(self) -> list[Proposal]:
        pairs = zip(_listed(self.interrupt.value), _listed(self.interrupt.raw), strict=True)
        return [_proposal(_Request.model_validate(item), own(raw, "action_request")) for item, raw in pairs]

    def write(self, answers: Sequence[Answer]) -> Resume:
        pairs = zip(_listed(self.interrupt.raw), answers, strict=True)
        return Resume([_response(own(item, "action_request"), answer.submission) for item, answer in pairs])


def _listed(payload: Json) -> Sequence[Json]:
    items = content_of(payload)
    return items if isinstance(items, list | tuple) else [payload]


def _own_args(asked: object) -> object:
    return (members(asked) or {}).get("args", {})


def _proposal(request: _Request, own_request: object) -> Proposal:
    config = request.config
    asked = request.action_request
    flags = (config.allow_accept, config.allow_edit, config.allow_ignore, config.allow_respond)
    if not any(flags):
        raise ValueError("its config allows no decision")
    return Proposal(
        title=label(asked.action),
        why="The agent asked for approval",
        action=Action(name=asked.action, args=asked.args),
        allowed=tuple(kind for kind, allowed in zip(DecisionType, flags, strict=True) if allowed),
        evidence=described(request.description),
        edit_schema=infer_schema(_own_args(own_request)),
        response_schema=TEXT,
        consequences={
            DecisionType.REJECT: "The agent is told to ignore this. Its format cannot carry your message, "
            "which is kept in the receipt."
        },
    )


def _response(asked: Json, given: Submission) -> JsonObject:
    if given.type is DecisionType.REJECT:
        return {"type": "ignore", "args": None}
    if given.type is DecisionType.RESPOND:
        return {"type": "response", "args": given.response}
    name = own(asked, "action")
    args = _own_args(asked)
    if given.type is DecisionType.EDIT:
        return {"type": "edit", "args": {"action": name, "args": restore(given.args, args)}}
    return {"type": "accept", "args": {"action": name, "args": args}}
