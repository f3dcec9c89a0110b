"""The nodes after the gate: one pays, and the next reads back what the bank really did."""

from decimal import Decimal

from langgraph.config import get_store

from reviews import gate

from ..bank import billing
from ..bank.service import Declined, Unavailable
from ..wording import pounds
from .lookups import memory_of, twice
from .state import State


def pay(state: State) -> State:
    """After a crash this runs again under the same key, and the bank returns the first refund."""
    answer, diagnosis = gate.Answer.model_validate(state["approval"]), state["diagnosis"]
    args = answer.approved_action("refund").args
    assert diagnosis is not None
    try:
        paid = billing.refund(
            args["customer"],
            args["invoice"],
            Decimal(args["amount"]),
            key=answer.idempotency_key,
            already_refunded=Decimal(diagnosis["refunded"]),
        )
    except Declined as refusal:
        return State(payment=None, receipts=[gate.effect(answer, f"The bank declined the refund. {refusal}")])
    summary = f"The bank accepted a refund of {pounds(paid['amount'])} as {paid['reference']}"
    return State(payment=paid, receipts=[gate.effect(answer, summary, data=paid)])


def read_back(state: State) -> State:
    answer = gate.Answer.model_validate(state["approval"])
    args = answer.approved_action("refund").args
    try:
        found = twice(lambda: billing.find_refund(args["customer"], answer.idempotency_key))
    except Unavailable:
        return State(outcome="unknown", receipts=[gate.outcome(answer, "unknown", "The ledger could not be read back")])
    if found is None and state["payment"] is None:
        return State(
            outcome="not_done",
            receipts=[gate.outcome(answer, "not_done", "The bank declined, and the ledger shows no refund")],
        )
    if found is None or (found["invoice"], Decimal(found["amount"])) != (
        args["invoice"],
        Decimal(args["amount"]),
    ):
        return State(
            outcome="mismatch",
            receipts=[gate.outcome(answer, "mismatch", "The ledger does not show the approved refund", data=found)],
        )
    get_store().put(memory_of(args["customer"]), found["invoice"], dict(found))
    summary = f"The ledger shows {pounds(found['amount'])} refunded on invoice {found['invoice']}"
    return State(outcome="verified", payment=found, receipts=[gate.outcome(answer, "verified", summary, data=found)])
