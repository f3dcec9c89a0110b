"""Nodes that read. None has a side effect, and each gives up after two tries."""

import re
from datetime import UTC, datetime

from langchain_core.messages import HumanMessage
from langgraph.config import get_store
from pydantic import Field

from .. import chat
from ..bank import billing
from ..bank.service import Unavailable, or_none, twice
from . import rules
from .state import Diagnosis, Intent, State


class Reading(chat.Reply):
    intent: Intent
    invoice: str = Field(max_length=12)


_READ = chat.Prompt(
    "refunds.read",
    Reading,
    "Classify a bank customer's message. refund: they dispute a charge or want money back. status: they ask what "
    "became of a refund. other: anything else. Give the digits of the one invoice that they name, or an empty string.",
)


def memory_of(customer_id: str) -> tuple[str, ...]:
    return ("refunds", "duplicates", customer_id)


def classify(state: State) -> State:
    """Work out what a message asks for. Each starts afresh, but a bare invoice number answers our own question."""
    message = state["message"]
    intent = rules.classify(state["message"])

    def check(reply: Reading) -> str:
        is_named = reply.invoice in ("", *re.findall("[0-9]+", message))
        return "" if is_named else "It named an invoice that the customer did not."

    reading, consulted = _READ.consult([], {"message": message}, rules=Reading(intent=intent, invoice=""), check=check)
    intent = reading.intent
    if intent == "other" and rules.mentions_a_number(message):
        earlier = state.get("intent", "other")
        intent = "refund" if earlier == "other" else earlier
    return State(
        messages=[HumanMessage(message)],
        first_customer_id=state.get("first_customer_id") or state["customer_id"],
        intent=intent,
        mentioned=reading.invoice,
        consulted=consulted,
        invoice=None,
        movements=None,
        policy=None,
        plan_history=None,
        diagnosis=None,
        approval=None,
        result=None,
        reply="",
    )


def load_account(state: State) -> State:
    read_at = datetime.now(UTC).isoformat()
    try:
        # A thread stays with its first customer, whatever later input claims.
        same_customer = state["customer_id"] == state["first_customer_id"]
        account = twice(lambda: billing.account(state["customer_id"])) if same_customer else None
    except Unavailable:
        return State(account=None, account_failed=True, read_at=read_at)
    if account is None:
        return State(account=None, account_failed=False, read_at=read_at)
    return State(
        account=account,
        account_failed=False,
        read_at=read_at,
        invoice=rules.named_invoice(state["mentioned"] or state["message"], account["invoices"]),
        earlier_duplicates=[item.value for item in get_store().search(memory_of(account["customer_id"]), limit=20)],
    )


def fetch_charges(state: State) -> State:
    invoice = state["invoice"]
    assert invoice is not None
    return State(movements=or_none(lambda: billing.movements(state["customer_id"], invoice["number"])))


def fetch_policy(state: State) -> State:
    return State(policy=or_none(lambda: billing.refund_policy(state["customer_id"])))


def fetch_plan_history(state: State) -> State:
    return State(plan_history=or_none(lambda: billing.plan_history(state["customer_id"])))


def diagnose(state: State) -> State:
    invoice = state["invoice"]
    movements = state["movements"]
    policy = state["policy"]
    plans = state["plan_history"]
    if invoice is None or movements is None or policy is None or plans is None:
        records = {"charges": movements, "refund policy": policy, "plan history": plans}
        missing = " and the ".join(name for name, record in records.items() if record is None)
        explanation = f"The lookup of the {missing} failed twice."
        return State(
            diagnosis=Diagnosis(finding="lookup_failed", explanation=explanation, paid="0", refunded="0", surplus="0")
        )
    return State(
        diagnosis=rules.diagnose(
            invoice, movements, plans, policy, today=datetime.fromisoformat(state["read_at"]).date()
        )
    )
