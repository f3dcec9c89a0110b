"""What auditors search by. Each fact is kept in the details, and again in a column that can be checked against them."""

from decimal import Decimal

from ..domain.values import JsonObject
from ..models import Receipt, ReceiptKind, Review, Thread

_RESULT_KEYS = {
    ReceiptKind.DECISION.value: "type",
    ReceiptKind.DELIVERY.value: "status",
    ReceiptKind.OUTCOME.value: "status",
}


def result_in(kind: str, content: JsonObject) -> str:
    return str(content.get(_RESULT_KEYS[kind]) or "")[:16] if kind in _RESULT_KEYS else ""


def columns_in(content: JsonObject) -> JsonObject:
    """The searchable columns of a receipt's details."""
    about = content.get("about", {})
    amount = Decimal(about["amount"]) if "amount" in about else None
    return {"customer": about.get("customer", ""), "amount": amount, "currency": about.get("currency", "")}


def about(*, thread: Thread | None, review: Review | None, parent: Receipt | None) -> JsonObject:
    """Whom and how much a receipt concerns. An edited review's amount is the edited one."""
    if review and review.is_probe:  # Its customer and its money are invented.
        return {}
    if parent and review and parent.review_id == review.pk and (inherited := (parent.content or {}).get("about")):
        return dict(inherited)
    customer = (review.subject if review else "") or (thread.subject if thread else "")
    found = {"customer": customer} if customer else {}
    if review and review.amount is not None:
        found |= {"amount": f"{review.amount:.6f}", "currency": review.currency}
    return found
