"""What a refunds thread is given, and what it keeps."""

from typing import Annotated, Any, Literal, TypedDict

from langchain_core.messages import AnyMessage
from langgraph.graph.message import add_messages

from reviews import gate

from ..bank.billing import AccountRecord, InvoiceRecord, MovementRecord, PlanChangeRecord, PolicyRecord

Intent = Literal["refund", "status", "other"]
Finding = Literal["duplicate", "proration", "correct", "refunded", "too_old", "conflict", "lookup_failed"]


class Diagnosis(TypedDict):
    finding: Finding
    explanation: str
    paid: str
    refunded: str
    surplus: str


class State(gate.Acting, total=False):
    customer_id: str
    message: str
    messages: Annotated[list[AnyMessage], add_messages]
    first_customer_id: str
    intent: Intent
    read_at: str
    # A record is None if its lookup failed twice.
    account: AccountRecord | None
    account_failed: bool
    invoice: InvoiceRecord | None
    earlier_duplicates: list[dict[str, Any]]
    movements: list[MovementRecord] | None
    policy: PolicyRecord | None
    plan_history: list[PlanChangeRecord] | None
    diagnosis: Diagnosis | None
    reply: str
