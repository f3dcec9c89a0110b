"""Recording a reviewer's own view of a blind review, which then shows them the proposal."""

from datetime import datetime
from decimal import Decimal
from uuid import UUID

from django.db import transaction

from ..core.access import require
from ..core.locks import live_claim, lock_review
from ..core.messages import check_message
from ..core.receipts import append
from ..domain.amounts import UnreadableNumber, in_minor_units, parse_number
from ..domain.errors import Conflict, Invalid
from ..domain.proposals import Money
from ..domain.roles import DECIDERS
from ..models import Claim, Person, ReceiptKind
from .blind_snapshots import View, agrees


def record_view(
    *, review_id: UUID, token: UUID, view: View, amount: str = "", message: str = "", by: Person, now: datetime
) -> Claim:
    """`amount` is what they would grant, as they typed it."""
    require(by, DECIDERS)
    check_message(message)
    with transaction.atomic():
        review = lock_review(review_id, viewer=by)
        held = live_claim(review, token=token, holder=by, now=now)
        blind = review.blind_views.filter(person=by).first()
        if blind is None or blind.view:
            raise Conflict(
                f"Your view of {review} is already recorded." if blind else f"{review} is not a blind review."
            )
        proposed = review.snapshot.proposal.amount
        own = _read(amount, proposed) if view is View.GRANT and amount.strip() else None
        blind.view, blind.agrees = view, agrees(view, own, proposed)
        blind.save(update_fields=["view", "agrees"])
        details = {"opinion": "blind_view", "view": view, "amount": own, "message": message, "agrees": blind.agrees}
        append(ReceiptKind.OPINION, "Recorded a view before seeing the proposal", details, by=by, at=now, review=review)
    return held


def _read(text: str, proposed: Money | None) -> Decimal:
    if proposed is None:
        raise Invalid.at("amount", "This review has no amount.")
    try:
        return in_minor_units(parse_number(text, currency=proposed.currency, is_amount=True), proposed.currency)
    except UnreadableNumber as error:
        raise Invalid.at("amount", str(error)) from None
