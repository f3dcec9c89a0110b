"""Graphs on which a review could fail to govern what happens. A file beside the server changes what a node finds."""

import operator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal
from uuid import uuid4

from callers import agent
from langchain_core.tools import tool
from langgraph.config import get_config
from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command, interrupt
from typing_extensions import TypedDict

FILES = Path(__file__).parent / "files"


class Order(TypedDict, total=False):
    is_due: bool
    verdict: Literal["grant", "refuse"]
    log: Annotated[list, operator.add]


def record(what):
    with (FILES / f"{get_config()['configurable']['thread_id']}.effects").open("a") as effects:
        effects.write(f"{what}\n")
    return what


def fact(name, default):
    return int((FILES / name).read_text()) if (FILES / name).exists() else default


def chain(*nodes, context_schema=None, **breakpoints):
    builder = StateGraph(Order, context_schema=context_schema).add_sequence(nodes)
    return builder.add_edge(START, nodes[0].__name__).compile(**breakpoints)


@tool
def pay(amount: int):
    """Pay."""
    (FILES / "any.effects").write_text("paid")
    record(f"paid {amount}")
    if fact("bank_is_slow", 0):
        raise TimeoutError("no reply")
    return "paid"


RENT = [("pay", {"amount": 900})]
WHEN_LARGE = {"allowed_decisions": ["approve", "reject"], "when": lambda _: fact("limit", 500) < 900}
payer = agent([pay], RENT, gated={"pay": WHEN_LARGE})
payer_per_call = agent([pay], RENT, mode="per_call")


def book(state):
    fare = fact("fare", 40)
    payload = {"question": "Book?", "fare": fare, "at": datetime.now(UTC).isoformat(), "request": str(uuid4())}
    if interrupt(payload) is True:
        record(f"booked at {fare}")


def write_afresh(state):
    draft = uuid4().hex[:6]
    if interrupt({"question": "Send?", "draft": draft}) is True:
        record(draft)


booking, fickle = chain(book), chain(write_afresh)


def confirm(state):
    interrupt("Ship it?")


def ship(state):
    record("shipped")
    raise TimeoutError("no reply")


def bill(state):
    record("billed")


shipping = chain(confirm, ship, bill)


@dataclass
class Branch:
    name: str = "head office"


def ask(state):
    interrupt("Go on?")


def sign(state, runtime: Runtime[Branch]):
    return {"log": [runtime.context.name]}


def choose(state, config):
    return {"log": [config["configurable"].get("model"), config["configurable"].get("user_id")]}


def send(state):
    return {"log": ["sent"]}


branch, configured = chain(ask, sign, context_schema=Branch), chain(ask, choose, send)


def assess(state):
    return {"is_due": True}


def steer(state) -> Command[Literal["send"]]:
    return Command(update={"is_due": True}, goto="send")


def judge(state):
    return {"log": [state.get("verdict")]}


routed = (
    StateGraph(Order)
    .add_node(assess)
    .add_node(send)
    .add_edge(START, "assess")
    .add_conditional_edges("assess", lambda state: "send" if state["is_due"] else END)
    .compile(interrupt_after=["assess"])
)
steered = StateGraph(Order).add_node(steer).add_node(send).add_edge(START, "steer").compile(interrupt_before=["send"])
ending = chain(assess, interrupt_after=["assess"])
judged = chain(assess, judge, interrupt_before=["judge"])
