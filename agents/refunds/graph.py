"""The refunds graph. It has no loop, and nothing before its gate has a side effect."""

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from reviews import gate

from ..bank.service import READBACK_WAITS
from ..chat import fault_in
from ..requests import Request
from ..wording import pounds
from . import lookups, payment, replies, review
from .state import State

FETCHES = ["fetch_charges", "fetch_policy", "fetch_plan_history"]


def after_account(state: State) -> str | list[str]:
    if state["account_failed"] or (state["account"] and fault_in(state["consulted"])):
        return "escalate"
    return FETCHES if state["invoice"] and state["intent"] != "other" else "clarify"


def after_diagnosis(state: State) -> str:
    finding = state["diagnosis"]["finding"] if state["diagnosis"] else "lookup_failed"
    if state["intent"] == "status" and finding != "lookup_failed":
        return "explain"
    if finding == "duplicate":
        return "propose_refund"
    return "explain" if finding in ("proration", "correct", "refunded") else "escalate"


def after_gate(state: State) -> str:
    return "pay" if gate.Answer.model_validate(state["approval"]).approved else "reply"


def build(*, offers_support: bool) -> CompiledStateGraph[State, None, Request, State]:
    builder = StateGraph(State, input_schema=Request)
    for node in (
        lookups.classify,
        lookups.load_account,
        lookups.fetch_charges,
        lookups.fetch_policy,
        lookups.fetch_plan_history,
        lookups.diagnose,
        review.propose_refund,
        review.escalate,
        payment.remember,
        replies.clarify,
        replies.explain,
    ):
        builder.add_node(node)
    builder.add_node("reply", replies.reply_with_support if offers_support else replies.reply)

    builder.add_edge(START, "classify")
    builder.add_edge("classify", "load_account")
    builder.add_conditional_edges("load_account", after_account, [*FETCHES, "clarify", "escalate"])
    builder.add_edge(FETCHES, "diagnose")
    builder.add_conditional_edges("diagnose", after_diagnosis, ["propose_refund", "explain", "escalate"])
    builder.add_conditional_edges("propose_refund", after_gate, ["pay", "reply"])
    gate.add_effect(
        builder,
        "refund",
        act=payment.pay,
        read_back=payment.find,
        compare=["amount", "invoice", "reference"],
        describe=lambda args: f"refund of {pounds(args['amount'])}",
        meanwhile=replies.cannot_confirm,
        waits=READBACK_WAITS,
        nodes=("pay", "read_back", "reconcile", "read_again"),
        then="remember",
    )
    builder.add_edge("remember", "reply")
    builder.add_edge("escalate", "reply")
    for last in ("clarify", "explain", "reply"):
        builder.add_edge(last, END)

    return builder.compile()


graph = build(offers_support=False)
candidate = build(offers_support=True)
"""Version 2, which the demo tries in a canary."""
