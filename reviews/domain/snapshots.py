"""Everything that a reviewer is shown, frozen when the review opens."""

from datetime import datetime
from typing import ClassVar, Literal

from pydantic import Field

from .checklists import Check
from .content import Classified
from .displays import ActionDisplay
from .files import Attachment
from .messages import Message
from .proposals import DecisionType, Frozen, Money, Proposal
from .routes import Route, Verdict
from .urgency import Priority, Risk, priority_named, risk_named
from .values import Json, JsonObject


class Mark(Frozen):
    """What comparing one argument with the evidence found."""

    classified: ClassVar[Classified] = Classified(
        content=("source", "other"), not_content=("argument", "kind", "place", "at")
    )

    argument: str
    """Its dotted path."""
    kind: Literal["same", "said", "nowhere", "differs"]
    """A tool's result holds it, only a message does, nothing does, or a tool's field of its name holds another."""
    source: str = ""
    """What to call the place."""
    place: str = ""
    """`message-3` or `evidence-0`. Messages count from the thread's first."""
    at: str = ""
    """The dotted path of the field there."""
    other: Json = None
    """The value that differs. None for a table in which no row is about the same party."""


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
    total: str = ""
    """The running total that the rule tested, as a sentence."""


class PendingChange(Frozen):
    """An edit or a response that waits for more people to agree with it."""

    classified: ClassVar[Classified] = Classified(content=("message", "response"), not_content=("type", "by"))

    type: DecisionType
    by: str
    message: str
    response: Json


class Snapshot(Frozen):
    classified: ClassVar[Classified] = Classified(
        content=("proposal", "attachments", "conversation", "state", "marks", "receipts", "standing", "edit_message"),
        not_content=("routing", "checklist", "reasons", "earlier_messages", "steps", "display", "tool_call"),
    )

    proposal: Proposal
    routing: Routing
    checklist: tuple[Check, ...] = ()
    reasons: tuple[str, ...] = ()
    conversation: tuple[Message, ...] = ()
    earlier_messages: int = 0
    """How many messages came before those kept."""
    attachments: tuple[Attachment, ...] = ()
    state: JsonObject = Field(default_factory=dict)
    """The graph's state, apart from what is shown elsewhere."""
    marks: tuple[Mark, ...] = ()
    display: ActionDisplay = ActionDisplay()
    tool_call: tuple[str, str] | None = None
    """The ids of the message that made the call, and of the call. The tool's result is found by them."""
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

    @property
    def risk(self) -> Risk:
        """The higher of the agent's rating and the rule's."""
        ratings = (self.proposal.risk, self.routing.route.risk)
        return min((risk_named(each) for each in ratings if each), default=Risk.UNRATED)

    @property
    def priority(self) -> Priority:
        """Its priority until a manager sets another."""
        return Priority.URGENT if self.proposal.reconciles else priority_named(self.routing.route.priority)

    @property
    def contradictions(self) -> list[Mark]:
        return [mark for mark in self.marks if mark.kind == "differs"]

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
