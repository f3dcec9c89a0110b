"""The fraud graph. It has no supervisor: each analyst's `hand_over` tool chooses who has the case next."""

from langgraph.graph import END, START, StateGraph

from ..requests import Request
from .analysts import make_agent
from .desk import open_case, report
from .state import RECORDS, TITLES, State, hand_over_in


def after_opening(state: State) -> str:
    return "report" if state["reply"] else "pattern_analyst"


def after_turn(state: State) -> str:
    """A hand-over has already chosen the next node. Any other turn ends the case."""
    return END if hand_over_in(state["messages"][-1]) else "report"


builder = StateGraph(State, input_schema=Request)
builder.add_node(open_case)
builder.add_node(report)
for analyst in RECORDS:
    colleagues = tuple(role for role in TITLES if role != analyst)
    builder.add_node(analyst, make_agent(analyst), destinations=colleagues)
builder.add_node("arbiter", make_agent("arbiter"))

builder.add_edge(START, "open_case")
builder.add_conditional_edges("open_case", after_opening, ["pattern_analyst", "report"])
for analyst in RECORDS:
    builder.add_conditional_edges(analyst, after_turn, ["report", END])
builder.add_edge("arbiter", "report")
builder.add_edge("report", END)

graph = builder.compile()
