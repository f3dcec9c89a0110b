"""Keeping a proposal from the reviewer who must first give their own view of it."""

from datetime import datetime
from decimal import Decimal
from uuid import UUID

from django.db import transaction

from ..core.access import require
from ..core.locks import live_claim, lock_review
from ..core.messages import check_message
from ..core.receipts import append
from ..domain.amounts import NumberStyle, UnreadableNumber, in_minor_units, parse_number
from ..domain.errors import Conflict, Invalid
from ..domain.proposals import Money, Proposal
from ..domain.roles import DECIDERS, Role
from ..domain.snapshots import blank_snapshot
from ..domain.urgency import Risk
from ..models import BlindView, Claim, Decision, Person, ReceiptKind, Review, ReviewStatus
from ..models.blind_view import View
from .queries.probes import is_one_of_several

TITLE = "Blind review"
_NOT_THE_AGENT = ("human", "tool")


def is_blind(review: Review, viewer: Person) -> bool:
    may_be = viewer.role == Role.REVIEWER and review.status == ReviewStatus.OPEN
    return may_be and BlindView.objects.filter(review=review, person=viewer, view="").exists()


def without_proposal(review: Review) -> Review:
    """A copy of the review with nothing of its proposal, to show in a blind review. It must never be saved."""
    kept = ("id", "agent", "team", "assignee", "status", "subject", "currency", "priority", "created_at", "due_at")
    shown = Review(**{name: getattr(review, name) for name in kept}, title=TITLE, risk=Risk.UNRATED)
    # Built up from nothing, so that a field which is added to proposals stays hidden.
    evidence = tuple(piece for piece in review.snapshot.proposal.evidence if piece.kind in ("record", "cited"))
    messages = (message for message in review.snapshot.conversation if message.type in _NOT_THE_AGENT)
    conversation = tuple(message.model_copy(update={"args": None}) for message in messages)
    attachments = tuple(file for file in review.snapshot.attachments if file.origin in _NOT_THE_AGENT)
    proposal = Proposal.model_construct(title=TITLE, allowed=(), evidence=evidence)
    parts = {"proposal": proposal, "conversation": conversation, "attachments": attachments}
    shown.snapshot = blank_snapshot(TITLE).model_copy(update=parts)
    return shown


def can_be_blind(review: Review, person: Person) -> bool:
    """Whether the review has an action to hide from this person, and a request to form a view of.

    It cannot be blind if they could read the proposal from the thread, from a sibling or from what others have done.
    """
    if review.approvers or review.round > 1 or review.replaces_id:
        return False
    proposal = review.snapshot.proposal
    has_request = any(message.type == "human" for message in review.snapshot.conversation)
    if proposal.action is None or proposal.reconciles or not has_request:
        return False
    if review.pause is None:
        return True
    on_thread = Decision.objects.filter(person=person, review__pause__thread=review.pause.thread_id)
    return not (is_one_of_several(review) or on_thread.exists() or review.enquiries.filter(person=person).exists())


def record_own_view(
    *, review_id: UUID, token: UUID, view: View, amount: str = "", message: str = "", by: Person, now: datetime
) -> Claim:
    """Record a reviewer's view of a blind review, which reveals it. `amount` is what they would grant, as typed."""
    require(by, DECIDERS)
    check_message(message)
    with transaction.atomic():
        review = lock_review(review_id, viewer=by)
        held = live_claim(review, token=token, holder=by, now=now)
        blind = review.blind_views.filter(person=by).first()
        if blind is None:
            raise Conflict(f"{review} is not a blind review.")
        if blind.view:
            raise Conflict(f"Your view of {review} is already recorded.")
        proposed = review.current.proposal.amount
        own = _read(amount, proposed, NumberStyle(by.number_style)) if view is View.GRANT and amount.strip() else None
        blind.view = view
        is_same_amount = own is None or proposed is None or own == proposed.value
        blind.agrees = None if view is View.UNSURE else view is View.GRANT and is_same_amount
        blind.save(update_fields=["view", "agrees"])
        details = {"opinion": "blind_view", "view": view, "amount": own, "message": message, "agrees": blind.agrees}
        append(ReceiptKind.OPINION, "Recorded a view before seeing the proposal", details, by=by, at=now, review=review)
    return held


def _read(text: str, proposed: Money | None, style: NumberStyle) -> Decimal:
    if proposed is None:
        raise Invalid.at("amount", "This review has no amount.")
    try:
        number = parse_number(text, currency=proposed.currency, is_amount=True, style=style)
        return in_minor_units(number, proposed.currency)
    except UnreadableNumber as error:
        raise Invalid.at("amount", str(error)) from None
