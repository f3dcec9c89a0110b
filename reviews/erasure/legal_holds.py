"""Legal holds, under which nothing of a customer's is pruned or erased."""

from datetime import datetime
from uuid import UUID

from django.db import transaction

from ..core.access import get_visible, require
from ..core.messages import check_message
from ..core.receipts import append
from ..domain.errors import Invalid
from ..domain.roles import ADMINS
from ..models import LegalHold, Person, ReceiptKind
from ..runtime.checkpoints import erasing
from . import queries as customers
from .customers import Customer
from .plans import in_words
from .wipe import lock_erasure


def covered_by_hold(customer: Customer) -> str:
    """What a hold on this id keeps, in words. Empty if that is nothing."""
    counts = {
        "thread": len(customers.own_threads(customer)),
        "store item": len(erasing.items_filed_under(customer.id) | erasing.items_keyed_by(customer.id)),
    }
    return in_words(counts)


def place_hold(*, customer: Customer, reason: str, in_advance: bool = False, by: Person, now: datetime) -> LegalHold:
    """Place a hold. An id that matches nothing is probably mistyped, so it is refused unless `in_advance`."""
    require(by, ADMINS)
    customer.check()
    check_message(reason, required=True)
    with transaction.atomic():
        lock_erasure()
        if not (in_advance or covered_by_hold(customer)):
            raise Invalid.at(
                "customer",
                f"Nothing is stored under “{customer.id}”, so this hold would keep nothing. "
                "Check the id against one of their reviews, or place the hold in advance.",
            )
        hold = LegalHold.objects.create(customer=customer.id, reason=reason, placed_by=by, placed_at=now)
        _record(hold, "Placed a legal hold", reason, by, now)
    return hold


def release_hold(*, hold_id: UUID, reason: str, by: Person, now: datetime) -> None:
    require(by, ADMINS)
    check_message(reason, required=True)
    with transaction.atomic():
        lock_erasure()
        hold = get_visible(LegalHold.objects.all(), hold_id)
        _record(hold, "Released a legal hold", reason, by, now)
        hold.delete()


def _record(hold: LegalHold, summary: str, message: str, by: Person, now: datetime) -> None:
    details = {"change": "legal_hold", "hold": hold.pk, "message": message, "about": {"customer": hold.customer}}
    append(ReceiptKind.HOLD, summary, details, by=by, at=now)
