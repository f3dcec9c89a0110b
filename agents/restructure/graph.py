"""The restructure graph: the shared plan-and-execute loop, and then the paper through the gate."""

from langgraph.graph import END, START, StateGraph

from ..booking import add_booking
from ..planning.graph import add_planning
from ..requests import Request
from ..turns import answer_in
from . import reading, review
from .plans import PLANNER
from .state import State


def after_planning(state: State) -> str:
    return "reply" if state["reply"] else "agree_plan"


def after_gate(state: State) -> str:
    return "book" if answer_in(state).approved else "escalate"


builder = StateGraph(State, input_schema=Request)
builder.add_node(reading.plan)
add_planning(builder, PLANNER, agree=review.agree_plan)
builder.add_node(review.propose)
builder.add_sequence([review.escalate, review.reply])
add_booking(builder, "restructuring_paper", compare=["customer", "option", "exposure", "paper"])

builder.add_edge(START, "plan")
builder.add_conditional_edges("plan", after_planning, ["agree_plan", "reply"])
builder.add_conditional_edges("propose", after_gate, ["book", "escalate"])
builder.add_edge("reply", END)

graph = builder.compile()
