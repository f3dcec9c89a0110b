"""What auditors search by. Each fact is kept in the details, and again in a column that can be checked against them."""

from contextlib import suppress
from decimal import Decimal, InvalidOperation

from ..domain.values import JsonObject, as_text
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


def about(details: JsonObject, *, thread: Thread | None, review: Review | None, parent: Receipt | None) -> JsonObject:
    """Whom and how much a receipt concerns. What follows from an edit concerns the edited amount."""
    follows = parent and review and parent.review_id == review.pk and details.get("args") is None
    if follows and parent and (inherited := (parent.content or {}).get("about")):
        return dict(inherited)
    customer = (review.subject if review else "") or (thread.subject if thread else "")
    found = {"customer": customer} if customer else {}
    if review and review.amount is not None:
        edited = _edited_amount(details)
        found |= {"amount": f"{(review.amount if edited is None else edited):.6f}", "currency": review.currency}
    return found


def _edited_amount(details: JsonObject) -> Decimal | None:
    with suppress(KeyError, TypeError, InvalidOperation):
        amount = Decimal(as_text(details["args"][details["shown"]["proposal"]["amount"]["argument"]]))
        if amount.is_finite() and amount.adjusted() < 23:
            return amount
    return None
