"""The copilot's graph. Each team returns to the top supervisor, who stops after `choosing.MAX_TURNS`."""

from langgraph.graph import END, START, StateGraph

from ..booking import add_booking
from ..chat import fault_in
from ..requests import Request
from ..turns import answer_in
from . import memory, review, supervisor, teams
from .choosing import FINISH
from .state import State


def after_understanding(state: State) -> str:
    return "report" if state["reply"] else "escalate" if state["obstacle"] else "recall"


def after_supervisor(state: State) -> str:
    if state["obstacle"] or any(each["stance"] == "Cannot say" for each in state["opinions"].values()):
        return "escalate"
    if state["next"] != FINISH:
        return state["next"]
    return "credit" if state["increase"] else "escalate" if fault_in(state["consulted"]) else "report"


def after_credit(state: State) -> str:
    if not state["approval"]:
        return "supervise"
    return "book" if answer_in(state).approved else "report"


builder = StateGraph(State, input_schema=Request)
builder.add_node(supervisor.understand)
builder.add_sequence([memory.recall, supervisor.supervise])
builder.add_sequence([review.escalate, supervisor.report, memory.remember])
builder.add_node("credit", teams.credit)
builder.add_node("compliance", teams.compliance)
builder.add_node("product", teams.product)
# Out here, because Merehaven reads `receipts` from the top-level state.
add_booking(builder, "facility_increase", compare=["customer", "amount"], then="report")

builder.add_edge(START, "understand")
builder.add_conditional_edges("understand", after_understanding, ["recall", "escalate", "report"])
builder.add_conditional_edges("supervise", after_supervisor, ["credit", "compliance", "product", "escalate", "report"])
builder.add_conditional_edges("credit", after_credit, ["supervise", "book", "report"])
builder.add_edge("compliance", "supervise")
builder.add_edge("product", "supervise")
builder.add_edge("remember", END)

graph = builder.compile()
