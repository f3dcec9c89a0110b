"""Moving a review to other people."""

from datetime import datetime
from uuid import UUID

from django.db import transaction

from ..domain.errors import Conflict, Invalid
from ..domain.roles import DECIDERS, MANAGERS, Role
from ..ledger.append import append
from ..models import ClaimEnd, Person, ReceiptKind, Review, Team
from ..queries.access import require
from ..queries.eligibility import obstacle
from .claim import end_claim, take_back
from .locks import live_claim, lock_review, require_open
from .messages import check_message
from .notify import notify


def escalate(*, review_id: UUID, token: UUID, message: str, by: Person, now: datetime) -> Review:
    """Leave a claimed review to its team's managers."""
    require(by, DECIDERS)
    check_message(message)
    with transaction.atomic():
        review = lock_review(review_id, viewer=by)
        held = live_claim(review, token=token, holder=by, now=now)
        if review.escalated_at:
            raise Conflict(f"{review} is already with the managers. Release it or reassign it instead.")
        end_claim(held, ClaimEnd.ESCALATED, now=now)
        review.escalated_at, review.assignee = now, None
        review.save(update_fields=["escalated_at", "assignee"])
        details = {"change": "escalated", "message": message}
        append(ReceiptKind.ASSIGNMENT, "Escalated to a manager", details, by=by, at=now, review=review)
        for manager in review.team.members.filter(role=Role.MANAGER, is_active=True).exclude(pk=by.pk):
            notify(manager.pk, f"{by} escalated {review}.", review=review, now=now)
    return review


def reassign(*, review_id: UUID, to: Person | Team, message: str, by: Person, now: datetime) -> Review:
    """Give a review to one eligible person, or to a team's pool. This ends any claim and any escalation."""
    require(by, MANAGERS)
    check_message(message, required=True)
    with transaction.atomic():
        review = lock_review(review_id, viewer=by)
        require_open(review)
        before = {"team": review.team.name, "person": review.assignee and review.assignee.username}
        if isinstance(to, Team):
            review.team, review.assignee = to, None
        elif reason := obstacle(review, to, if_assigned=True):
            raise Invalid.at("person", reason)
        else:
            review.assignee = to
            notify(to.pk, f"{by} assigned {review} to you.", review=review, now=now)
        review.escalated_at = None
        review.save(update_fields=["team", "assignee", "escalated_at"])
        take_back(review, ClaimEnd.TAKEN_BACK, telling=f"{by} moved {review} to {to}. Your draft is saved.", now=now)
        after = {"team": review.team.name, "person": review.assignee and review.assignee.username}
        details = {"change": "reassigned", "from": before, "to": after, "message": message}
        append(ReceiptKind.ASSIGNMENT, f"Reassigned to {to}", details, by=by, at=now, review=review)
    return review
