"""The research graph. A query is rewritten MAX_REWRITES times, and a draft sent back `writing.MAX_RETURNS` times."""

from langgraph.graph import END, START, StateGraph
from langgraph.types import Send

from ..booking import add_booking
from ..chat import fault_in
from ..library.retrieval import MAX_REWRITES
from ..requests import Question
from ..turns import answer_in
from . import finding, writing
from .state import Reading, State


def after_grading(state: State) -> str | list[Send]:
    if state["queries"] and state["rewrites"] < MAX_REWRITES:
        return "rewrite"
    return [Send("read", Reading(citation=each)) for each in state["chosen"][: finding.MAX_SOURCES]] or "write"


def after_writing(state: State) -> str:
    return "propose" if state["sources"] else "escalate" if fault_in(state["consulted"]) else "reply"


def after_gate(state: State) -> str:
    if answer_in(state).approved:
        return "book"
    return "take_feedback" if len(state["feedback"]) < writing.MAX_RETURNS else "reply"


builder = StateGraph(State, input_schema=Question)
builder.add_sequence([finding.understand, finding.plan, finding.search, finding.grade])
builder.add_node(finding.read)
for node in (finding.rewrite, writing.write, writing.propose, writing.take_feedback, writing.escalate, writing.reply):
    builder.add_node(node)
add_booking(builder, "briefing", compare=["question", "briefing"])

builder.add_edge(START, "understand")
builder.add_conditional_edges("grade", after_grading, ["rewrite", "read", "write"])
builder.add_edge("rewrite", "search")
builder.add_edge("read", "write")
builder.add_conditional_edges("write", after_writing, ["propose", "escalate", "reply"])
builder.add_conditional_edges("propose", after_gate, ["book", "take_feedback", "reply"])
builder.add_edge("take_feedback", "plan")
builder.add_edge("escalate", END)
builder.add_edge("reply", END)

graph = builder.compile()
