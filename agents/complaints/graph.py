"""The complaints graph: the shared plan-and-execute loop, and then the redress through the gate."""

from langgraph.graph import END, START, StateGraph

from ..booking import add_booking
from ..planning.graph import add_planning
from ..requests import Request
from ..turns import answer_in
from . import reading, review
from .plans import PLANNER
from .state import State


def after_understanding(state: State) -> str:
    return "reply" if state["reply"] else "plan"


def after_planning(state: State) -> str:
    return "escalate" if state["obstacle"] else "agree_plan"


def after_gate(state: State) -> str:
    return "book" if answer_in(state).approved else "escalate"


builder = StateGraph(State, input_schema=Request)
builder.add_sequence([review.escalate, review.reply])
for node in (reading.understand, reading.plan, review.propose):
    builder.add_node(node)
add_planning(builder, PLANNER, agree=review.agree_plan)
add_booking(builder, "final_response", compare=["customer", "amount", "letter"])

builder.add_edge(START, "understand")
builder.add_conditional_edges("understand", after_understanding, ["plan", "reply"])
builder.add_conditional_edges("plan", after_planning, ["agree_plan", "escalate"])
builder.add_conditional_edges("propose", after_gate, ["book", "escalate"])
builder.add_edge("reply", END)

graph = builder.compile()
