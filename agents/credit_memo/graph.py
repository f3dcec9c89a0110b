"""The credit memo's graph. The critic's loop ends after MAX_DRAFTS, and the three past the gate after MAX_REVIEWS."""

from typing import cast

from langgraph.graph import END, START, StateGraph

from ..booking import add_booking, was_outdated
from ..requests import Request
from ..turns import answer_in
from . import analysis, edits, memo, review
from .state import FINAL_REASON, State

MAX_DRAFTS = 3
READS = ["read_exposures", "read_policy"]
ESTIMATES = ["estimate_default", "estimate_loss", "estimate_exposure"]


def to_reads(state: State) -> str | list[str]:
    return "reply" if state["reply"] else READS


def after_ratios(state: State) -> str | list[str]:
    return "reply" if state["reply"] else "escalate" if analysis.missing(state) else ESTIMATES


def after_rating(state: State) -> str:
    return "escalate" if analysis.missing_estimates(state) else "draft"


def after_critic(state: State) -> str:
    return "draft" if state["objections"] and state["drafts"] < MAX_DRAFTS else "propose"


def after_gate(state: State) -> str:
    if (answer := answer_in(state)).approved:
        return "book"
    is_final = answer.reason == FINAL_REASON or state["sanctions"] or state["reviews"] >= review.MAX_REVIEWS
    return "reply" if is_final else "take_feedback"


def after_booking(state: State) -> str:
    if state["reviews"] >= review.MAX_REVIEWS:
        return "reply"
    return "propose" if state["contradictions"] else "start_again" if was_outdated(state) else "reply"


builder = StateGraph(State, input_schema=Request)
builder.add_sequence([memo.draft, memo.criticise])
for node in (
    analysis.understand,
    analysis.read_exposures,
    analysis.read_policy,
    analysis.work_out_ratios,
    analysis.estimate_default,
    analysis.estimate_loss,
    analysis.estimate_exposure,
    analysis.rate,
    review.propose,
    review.escalate,
    review.take_feedback,
    review.start_again,
    review.reply,
    review.take_stock,
):
    builder.add_node(node)
add_booking(
    builder,
    "credit_memo",
    compare=["customer", "amount", "rating", "memo"],
    then="take_stock",
    faults=lambda attempt: edits.faults_in(attempt.args, cast(State, attempt.state)),
)

builder.add_edge(START, "understand")
for first in ("understand", "start_again"):
    builder.add_conditional_edges(first, to_reads, [*READS, "reply"])
builder.add_edge(READS, "work_out_ratios")
builder.add_conditional_edges("work_out_ratios", after_ratios, [*ESTIMATES, "escalate", "reply"])
builder.add_edge(ESTIMATES, "rate")
builder.add_conditional_edges("rate", after_rating, ["draft", "escalate"])
builder.add_conditional_edges("criticise", after_critic, ["draft", "propose"])
builder.add_conditional_edges("propose", after_gate, ["book", "take_feedback", "reply"])
builder.add_edge("take_feedback", "draft")
builder.add_conditional_edges("take_stock", after_booking, ["propose", "start_again", "reply"])
builder.add_edge("escalate", END)
builder.add_edge("reply", END)

graph = builder.compile()
