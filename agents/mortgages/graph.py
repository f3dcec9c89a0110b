"""The mortgages graph. The loop only reads and asks. The decision is made after it, and goes through the gate."""

from langgraph.graph import END, START, StateGraph

from ..booking import add_booking
from ..requests import Request
from ..turns import answer_in
from . import deciding
from .loop import investigate
from .state import State


def after_understanding(state: State) -> str:
    return "reply" if state["reply"] else "investigate"


def after_weighing(state: State) -> str:
    return "reply" if state["reply"] else "escalate" if state["obstacle"] else "propose"


def after_gate(state: State) -> str:
    return "book" if answer_in(state).approved else "reply"


builder = StateGraph(State, input_schema=Request)
builder.add_node(deciding.understand).add_node(deciding.propose)
builder.add_sequence([investigate, deciding.weigh])
builder.add_sequence([deciding.escalate, deciding.reply])
add_booking(builder, "mortgage_decision", compare=["customer", "outcome", "amount", "home"])

builder.add_edge(START, "understand")
builder.add_conditional_edges("understand", after_understanding, ["investigate", "reply"])
builder.add_conditional_edges("weigh", after_weighing, ["propose", "escalate", "reply"])
builder.add_conditional_edges("propose", after_gate, ["book", "reply"])
builder.add_edge("reply", END)

graph = builder.compile()
