"""Nodes that read. None has a side effect, and each gives up after two tries."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import TypeVar

from langchain_core.messages import HumanMessage
from langgraph.config import get_store

from ..bank import billing
from ..bank.service import Unavailable, twice
from . import rules
from .state import Diagnosis, State

T = TypeVar("T")


def memory_of(customer_id: str) -> tuple[str, ...]:
    return ("refunds", "duplicates", customer_id)


def _or_none(read: Callable[[], T]) -> T | None:
    try:
        return twice(read)
    except Unavailable:
        return None


def classify(state: State) -> State:
    """Each message starts afresh, except that a bare invoice number answers our own question."""
    message, intent = state["message"], rules.classify(state["message"])
    if intent == "other" and rules.mentions_a_number(message):
        earlier = state.get("intent", "other")
        intent = "refund" if earlier == "other" else earlier
    return State(
        messages=[HumanMessage(message)],
        first_customer_id=state.get("first_customer_id") or state["customer_id"],
        intent=intent,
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
        invoice=rules.named_invoice(state["message"], account["invoices"]),
        earlier_duplicates=[item.value for item in get_store().search(memory_of(account["customer_id"]), limit=20)],
    )


def fetch_charges(state: State) -> State:
    invoice = state["invoice"]
    assert invoice is not None
    return State(movements=_or_none(lambda: billing.movements(state["customer_id"], invoice["number"])))


def fetch_policy(state: State) -> State:
    return State(policy=_or_none(lambda: billing.refund_policy(state["customer_id"])))


def fetch_plan_history(state: State) -> State:
    return State(plan_history=_or_none(lambda: billing.plan_history(state["customer_id"])))


def diagnose(state: State) -> State:
    invoice, movements, policy, plans = (
        state["invoice"],
        state["movements"],
        state["policy"],
        state["plan_history"],
    )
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
