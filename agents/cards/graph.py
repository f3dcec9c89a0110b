"""The cards graph. Its one loop, for a reason that is not understandable, ends after MAX_ATTEMPTS."""

from langgraph.graph import END, START, StateGraph

from ..booking import add_booking
from ..requests import Request
from ..turns import answer_in
from . import assessing, review
from .state import State

MAX_ATTEMPTS = 2
READS = ["read_bureau", "read_affordability", "read_vulnerability"]


def after_understanding(state: State) -> str | list[str]:
    return "reply" if state["reply"] else READS


def after_deciding(state: State) -> str:
    return "escalate" if assessing.missing(state) else "explain"


def after_check(state: State) -> str:
    is_unclear = state["checked"] and "unclear_wording" in state["checked"]["concerns"]
    could_differ = state["consulted"] and state["attempts"] < MAX_ATTEMPTS  # The rules would only say the same again.
    return "explain" if is_unclear and could_differ else "propose"


def after_gate(state: State) -> str:
    return "book" if answer_in(state).approved else "reply"


builder = StateGraph(State, input_schema=Request)
builder.add_sequence([assessing.explain, assessing.check_reason])
builder.add_sequence([review.escalate, review.reply])
for node in (
    assessing.understand,
    assessing.read_bureau,
    assessing.read_affordability,
    assessing.read_vulnerability,
    assessing.decide,
    review.propose,
):
    builder.add_node(node)
add_booking(builder, "card_decision", compare=["customer", "outcome", "limit", "reason"])

builder.add_edge(START, "understand")
builder.add_conditional_edges("understand", after_understanding, [*READS, "reply"])
builder.add_edge(READS, "decide")
builder.add_conditional_edges("decide", after_deciding, ["explain", "escalate"])
builder.add_conditional_edges("check_reason", after_check, ["explain", "propose"])
builder.add_conditional_edges("propose", after_gate, ["book", "reply"])
builder.add_edge("reply", END)

graph = builder.compile()
