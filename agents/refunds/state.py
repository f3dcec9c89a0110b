"""What a refunds thread is given, and what it keeps."""

import operator
from typing import Annotated, Any, Literal, TypedDict

from langchain_core.messages import AnyMessage
from langgraph.graph.message import add_messages
from pydantic import BaseModel, ConfigDict, Field

from ..bank.billing import AccountRecord, InvoiceRecord, MovementRecord, PlanChangeRecord, PolicyRecord

Intent = Literal["refund", "status", "other"]
Finding = Literal["duplicate", "proration", "correct", "refunded", "too_old", "conflict", "lookup_failed"]


class Request(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    customer_id: str = Field(min_length=1, max_length=40)
    message: str = Field(min_length=1, max_length=10_000)


class Diagnosis(TypedDict):
    finding: Finding
    explanation: str
    paid: str
    refunded: str
    surplus: str


class State(TypedDict, total=False):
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
    approval: dict[str, Any] | None
    payment: MovementRecord | None
    outcome: str
    receipts: Annotated[list[dict[str, Any]], operator.add]
    reply: str
