"""The agent's judgement, as pure functions of the message and the bank's records."""

import re
from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from ..bank.billing import InvoiceRecord, MovementRecord, PlanChangeRecord, PolicyRecord
from ..wording import day, pounds
from .state import Diagnosis, Finding, Intent

_STATUS = re.compile(
    r"\b(status|any (news|update)|where(['’]s| is)|when (will|do|does|can)"
    r"|has (my|the|it)|been (paid|refunded|processed))\b",
    re.I,
)
_COMPLAINT = re.compile(
    r"\b(twice|two times|three times|double|duplicat\w*|overcharg\w*|two (charges|payments))\b", re.I
)
_BILLING = re.compile(r"\b(refund\w*|charg\w*|bill\w*|money back|fee|taken|debited)\b", re.I)
_NAMED = re.compile(r"(?:\binv(?:oices?)?\b\.?[\s:-]*(?:no\.?|number|is)?[\s:#]*|#)(\d{3,12})\b", re.I)
_BARE = re.compile(r"(?<![£$€\d.,-])\b(\d{4,12})\b(?![.,]\d|\s*(?:pounds|quid|gbp))", re.I)


def classify(message: str) -> Intent:
    if _STATUS.search(message) and not _COMPLAINT.search(message) and re.search("refund|invoice", message, re.I):
        return "status"
    return "refund" if _COMPLAINT.search(message) or _BILLING.search(message) else "other"


def named_invoice(message: str, invoices: Sequence[InvoiceRecord]) -> InvoiceRecord | None:
    """The one invoice of this customer's that the message names. Anything less certain is None."""
    theirs = {invoice["number"]: invoice for invoice in invoices}
    named = set(_NAMED.findall(message)) | (set(_BARE.findall(message)) & theirs.keys())
    return theirs.get(named.pop()) if len(named) == 1 else None


def mentions_a_number(message: str) -> bool:
    return bool(_NAMED.search(message) or _BARE.search(message))


def total(movements: Sequence[MovementRecord], kind: str) -> Decimal:
    return sum((Decimal(row["amount"]) for row in movements if row["kind"] == kind), Decimal("0.00"))


def diagnose(
    invoice: InvoiceRecord,
    movements: Sequence[MovementRecord],
    plans: Sequence[PlanChangeRecord],
    policy: PolicyRecord,
    *,
    today: date,
) -> Diagnosis:
    paid = total(movements, "charge")
    refunded = total(movements, "refund")
    price = Decimal(invoice["amount"])
    changes = [change for change in plans if change["invoice"] == invoice["number"]]
    expected = [price, *(Decimal(change["prorated"]) for change in changes)]
    charges = [Decimal(row["amount"]) for row in movements if row["kind"] == "charge"]
    surplus = max(paid - sum(expected) - refunded, Decimal("0.00"))

    def found(finding: Finding, explanation: str) -> Diagnosis:
        return Diagnosis(
            finding=finding,
            explanation=explanation,
            paid=str(paid),
            refunded=str(refunded),
            surplus=str(surplus),
        )

    about = f"Invoice {invoice['number']} is for {pounds(price)}"
    if set(charges) != set(expected) or paid < sum(expected):
        return found(
            "conflict",
            f"{about}, but {pounds(paid)} was collected, and no duplicate or change of plan explains it.",
        )
    if surplus and (today - date.fromisoformat(invoice["issued_on"])).days > policy["window_days"]:
        return found(
            "too_old",
            f"{about} and was overpaid by {pounds(surplus)}, more than {policy['window_days']} days ago.",
        )
    if surplus:
        return found(
            "duplicate",
            f"{about}, and {pounds(paid)} was collected in {len(charges)} charges. {pounds(surplus)} is owed back.",
        )
    if refunded:
        return found(
            "refunded",
            f"{about}. We have already refunded {pounds(refunded)} on it, and nothing more is owed.",
        )
    if changes:
        change = changes[-1]
        moved = f"you moved from {change['old_plan']} to {change['new_plan']} on {day(change['changed_on'])}"
        return found(
            "proration",
            f"{about}. The further {pounds(paid - price)} is for the rest of the month after {moved}, "
            "so it is not a duplicate.",
        )
    return found("correct", f"{about}, and it was collected once.")
