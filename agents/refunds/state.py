"""What a refunds thread is given, and what it keeps."""

from typing import Any, Literal, TypedDict

from ..bank.billing import AccountRecord, InvoiceRecord, MovementRecord, PlanChangeRecord, PolicyRecord
from ..turns import Conversation

Intent = Literal["refund", "status", "other"]
Finding = Literal["duplicate", "proration", "correct", "refunded", "too_old", "conflict", "lookup_failed"]


class Diagnosis(TypedDict):
    finding: Finding
    explanation: str
    paid: str
    refunded: str
    surplus: str


class State(Conversation, total=False):
    intent: Intent
    mentioned: str
    """The invoice number that a model found in the message."""
    # A record is None if its lookup failed twice.
    account: AccountRecord | None
    account_failed: bool
    invoice: InvoiceRecord | None
    earlier_duplicates: list[dict[str, Any]]
    movements: list[MovementRecord] | None
    policy: PolicyRecord | None
    plan_history: list[PlanChangeRecord] | None
    diagnosis: Diagnosis | None
