"""What every agent keeps about the message in hand, and how those that book something begin on it."""

from datetime import UTC, datetime
from typing import Annotated, TypedDict, TypeVar, cast

from langchain_core.messages import AIMessage, AnyMessage
from langgraph.graph.message import add_messages

from reviews import gate

from .bank import accounts, bookings
from .bank.service import Unavailable, twice
from .chat import Use


class Clarification(TypedDict):
    message: str
    question: str


class Context(TypedDict, total=False):
    customer_id: str
    message: str
    name: str
    read_at: str
    consulted: list[Use]
    earlier: list[Clarification]
    """The messages that this one completes, for an agent that keeps no conversation."""


class Turn(Context, gate.Acting, total=False):
    first_customer_id: str
    revision: str
    """Of the customer's file, taken before it is read. The bank books nothing if it has changed since."""
    reply: str
    unanswered: list[Clarification]


class Conversation(Turn, total=False):
    """The state of an agent that talks to the customer. The review screen shows `messages` as theirs."""

    messages: Annotated[list[AnyMessage], add_messages]


def now() -> str:
    return datetime.now(UTC).isoformat()


T = TypeVar("T", bound=Turn)


def begin(state: T, kind: bookings.Kind) -> T:
    """Reset the state for a new message, and look up the customer. `reply` is set only if there is no going on."""
    return cast(T, _begin(state, kind))


def _begin(state: Turn, kind: bookings.Kind) -> Turn:
    customer_id = state["customer_id"]
    first = state.get("first_customer_id") or state["customer_id"]
    turn = Turn(first_customer_id=first, name="", read_at=now(), consulted=[], approval=None, result=None, reply="")
    try:
        # A thread stays with its first customer, whatever later input claims.
        profile = twice(lambda: accounts.profile(customer_id)) if customer_id == first else None
    except Unavailable:
        return turn | Turn(reply="I cannot reach the account just now. Please try again shortly.")
    if profile is None:
        return turn | Turn(reply="I cannot find that account here. Please check the customer number.")
    return turn | Turn(name=profile["name"], revision=bookings.revision(customer_id, kind))


def clarify(state: T, question: str) -> T:
    """Takes up the messages that the agent asked about. With a question, this one is kept for the next turn too."""
    earlier = cast(Turn, state).get("unanswered", [])
    kept = [*earlier[-4:], Clarification(message=state["message"], question=question)] if question else []
    return cast(T, Turn(earlier=earlier, unanswered=kept))


def whole_request(state: Context) -> str:
    return "\n\n".join([*(each["message"] for each in state.get("earlier", [])), state["message"]])


def say(text: str) -> Conversation:
    return Conversation(reply=text, messages=[AIMessage(text)])


def said(state: Conversation) -> list[str]:
    return [each.text for each in state["messages"] if each.type == "human"]


def answer_in(state: gate.Acting) -> gate.Answer:
    return gate.Answer.model_validate(state["approval"])
