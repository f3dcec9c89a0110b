"""The payments graph. Only `read_afresh` leads to `pay`, and only an approval leads to `read_afresh`.

Its one loop, back to `run_checks` when the facts have changed, ends after `payment.MAX_ROUNDS`.
"""

from langgraph.graph import END, START, StateGraph

from reviews import gate

from ..bank.service import READBACK_WAITS
from ..chat import fault_in
from ..requests import Request
from ..wording import pounds
from . import context, enquiries, payment, replies, review
from .state import State

ENDINGS = ["answer", "look_up", "clarify", "refuse", "escalate"]


def after_account(state: State) -> str:
    if state["refusal"]:
        return "refuse"
    if fault_in(state["consulted"]):
        return "escalate"
    return "draft_transfer" if state["route"] == "transfer" else state["route"]


def after_draft(state: State) -> str:
    return "reply" if state["stop"] else "clarify" if state["question"] else "run_checks"


def after_checks(state: State) -> str:
    return "reply" if state["stop"] else "propose"


def after_gate(state: State) -> str:
    return "read_afresh" if gate.Answer.model_validate(state["approval"]).approved else "reply"


def after_fresh_read(state: State) -> str:
    return "reply" if state["stop"] else "run_checks" if state["changes"] else "pay"


def after_payment(state: State) -> str:
    return "run_checks" if state["changes"] and not state["stop"] else "reply"


builder = StateGraph(State, input_schema=Request)
builder.add_sequence([context.understand, context.load_account])
for node in (
    enquiries.answer,
    enquiries.look_up,
    context.draft_transfer,
    context.run_checks,
    review.propose,
    review.escalate,
    payment.read_afresh,
    payment.take_stock,
    replies.clarify,
    replies.refuse,
    replies.reply,
):
    builder.add_node(node)
gate.add_effect(
    builder,
    "transfer",
    act=payment.pay,
    read_back=payment.find,
    compare=["amount", "payee", "sort_code", "account_number", "entry"],
    describe=lambda args: f"transfer of {pounds(args['amount'])}",
    meanwhile=replies.cannot_confirm,
    waits=READBACK_WAITS,
    nodes=("pay", "read_back", "reconcile", "read_again"),
    then="take_stock",
)

builder.add_edge(START, "understand")
builder.add_conditional_edges("load_account", after_account, [*ENDINGS, "draft_transfer"])
builder.add_conditional_edges("draft_transfer", after_draft, ["run_checks", "clarify", "reply"])
builder.add_conditional_edges("run_checks", after_checks, ["propose", "reply"])
builder.add_conditional_edges("propose", after_gate, ["read_afresh", "reply"])
builder.add_conditional_edges("read_afresh", after_fresh_read, ["pay", "run_checks", "reply"])
builder.add_conditional_edges("take_stock", after_payment, ["run_checks", "reply"])
for last in (*ENDINGS, "reply"):
    builder.add_edge(last, END)

graph = builder.compile()
