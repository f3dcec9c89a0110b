"""The complaints graph. `execute` uses up a step each time, no step runs twice, and there are MAX_REPLANS new plans."""

from langgraph.graph import END, START, StateGraph

from ..booking import add_booking
from ..requests import Request
from ..turns import answer_in
from . import planning, review, steps
from .state import State

MAX_REPLANS = 2


def after_understanding(state: State) -> str:
    return "reply" if state["reply"] else "plan"


def after_planning(state: State) -> str:
    return "escalate" if state["obstacle"] else "agree_plan"


def next_step(state: State) -> str:
    if state["obstacle"]:
        return "escalate"
    if planning.revised(state) != state["todo"] and state["replans"] < MAX_REPLANS:
        return "replan"
    if not planning.is_workable(state):
        return "escalate"
    return "execute" if state["todo"] else "propose"


def after_gate(state: State) -> str:
    return "book" if answer_in(state).approved else "escalate"


builder = StateGraph(State, input_schema=Request)
builder.add_sequence([planning.replan, review.agree_plan])
builder.add_sequence([review.escalate, review.reply])
for node in (planning.understand, planning.plan, steps.execute, review.propose):
    builder.add_node(node)
add_booking(builder, "final_response", compare=["customer", "amount", "letter"])

builder.add_edge(START, "understand")
builder.add_conditional_edges("understand", after_understanding, ["plan", "reply"])
builder.add_conditional_edges("plan", after_planning, ["agree_plan", "escalate"])
builder.add_conditional_edges("agree_plan", next_step, ["execute", "replan", "escalate"])
builder.add_conditional_edges("execute", next_step, ["execute", "replan", "escalate", "propose"])
builder.add_conditional_edges("propose", after_gate, ["book", "escalate"])
builder.add_edge("reply", END)

graph = builder.compile()
