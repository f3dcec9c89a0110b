"""Everything that a reviewer is shown, frozen when the review opens."""

from datetime import datetime
from typing import ClassVar

from .checklists import Check
from .content import Classified
from .proposals import DecisionType, Frozen, Money, Proposal
from .routes import Route, Verdict
from .values import Json, JsonObject, as_text

MAX_MESSAGES = 50
MAX_MESSAGE_CHARACTERS = 20_000
_SPEAKERS = {"user": "human", "assistant": "ai"}


class Message(Frozen):
    classified: ClassVar[Classified] = Classified(content=("content", "name", "tool_calls"), not_content=("type",))

    type: str
    content: str
    name: str = ""
    tool_calls: tuple[JsonObject, ...] = ()


class EarlierReceipt(Frozen):
    classified: ClassVar[Classified] = Classified(content=("summary",), not_content=("kind", "at"))

    kind: str
    at: datetime
    summary: str


class Routing(Frozen):
    """What the policy made of the proposal."""

    verdict: Verdict
    rule: int | None
    sentence: str
    cause: str
    bar: str
    """Why nobody may release it."""
    route: Route
    can_say_no: bool
    """Whether the agent can be told no and go on."""
    asked_allowed: tuple[DecisionType, ...]
    asked_amount: Money | None


class PendingChange(Frozen):
    """An edit or a response that waits for more people to agree with it."""

    classified: ClassVar[Classified] = Classified(content=("message", "response"), not_content=("type", "by"))

    type: DecisionType
    by: str
    message: str
    response: Json


class Snapshot(Frozen):
    classified: ClassVar[Classified] = Classified(
        content=("proposal", "conversation", "receipts", "standing", "edit_message"),
        not_content=("routing", "checklist", "reasons", "earlier_messages", "steps"),
    )

    proposal: Proposal
    routing: Routing
    checklist: tuple[Check, ...] = ()
    reasons: tuple[str, ...] = ()
    conversation: tuple[Message, ...] = ()
    earlier_messages: int = 0
    """How many messages came before those kept."""
    steps: tuple[str, ...] = ()
    receipts: tuple[EarlierReceipt, ...] = ()
    standing: PendingChange | None = None
    edit_message: str | None = None
    """Set once the action is a person's edit, and no longer the agent's own."""

    @property
    def asked(self) -> Proposal:
        """The proposal before the policy valued it and narrowed its decisions."""
        routing = self.routing
        own = {"allowed": routing.asked_allowed, "amount": routing.asked_amount, "amount_fault": ""}
        return self.proposal.model_copy(update=own)

    def with_reject(self) -> "Snapshot":
        """The snapshot with Reject on offer, which some reviews from an earlier release lack."""
        if not self.proposal.allowed:  # A blind review hides the decisions too.
            return self
        proposal = self.proposal.with_reject()
        return self if proposal is self.proposal else self.model_copy(update={"proposal": proposal})


def blank_snapshot(title: str) -> Snapshot:
    """An empty snapshot, to stand in for one that has been erased."""
    route = Route(team="", checklist="", deadline_minutes=0)
    texts = {"sentence": "", "cause": "", "bar": ""}
    routing = Routing(
        verdict=Verdict.REVIEW, rule=None, route=route, can_say_no=False, asked_allowed=(), asked_amount=None, **texts
    )
    return Snapshot(proposal=Proposal.model_construct(title=title, allowed=()), routing=routing)


def conversation_in(values: Json) -> list[Message]:
    """The `messages` of a thread's state, in any of the forms that LangChain accepts."""
    messages = values.get("messages") if isinstance(values, dict) else None
    return [_message(as_message(item)) for item in messages] if isinstance(messages, list) else []


def as_message(item: Json) -> JsonObject:
    """A message as an object with `type` and `content`, however the graph holds it."""
    if isinstance(item, list) and len(item) == 2:
        item = {"role": item[0], "content": item[1]}
    if not isinstance(item, dict) or "content" not in item:
        item = {"content": item}
    speaker = as_text(item.get("type") or item.get("role") or "human")
    return dict(item, type=_SPEAKERS.get(speaker, speaker))


def _message(item: JsonObject) -> Message:
    calls = item.get("tool_calls")
    return Message(
        type=item["type"],
        content=_clip(_content(item["content"])),
        name=as_text(item.get("name") or ""),
        tool_calls=tuple(_call(call) for call in calls) if isinstance(calls, list) else (),
    )


def _call(call: Json) -> JsonObject:
    call = call if isinstance(call, dict) else {"args": call}
    args = call.get("args")
    text = as_text(args)
    return {"name": as_text(call.get("name", "")), "args": args if _clip(text) == text else _clip(text)}


def _content(content: Json) -> str:
    if isinstance(content, list):
        return "\n".join(_content(block) for block in content)
    if isinstance(content, dict) and isinstance(content.get("text"), str):
        return str(content["text"])
    return as_text(content)


def _clip(text: str) -> str:
    extra = len(text) - MAX_MESSAGE_CHARACTERS
    return text if extra <= 0 else f"{text[:MAX_MESSAGE_CHARACTERS]}… ({extra:,} more characters)"
