"""Taking a second look, giving an opinion, and settling a disagreement. None of these changes the decision."""

from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet

from ..core.access import get_visible, require
from ..core.messages import check_message
from ..core.receipts import append
from ..core.responsibility import managers_in
from ..domain.errors import Conflict, NotAllowed
from ..domain.roles import DECIDERS, MANAGERS
from ..domain.values import JsonObject
from ..models import LookStatus, Person, ReceiptKind, Review, SecondLook
from ..notifications.call_managers import call_admins
from ..notifications.events import Event
from ..notifications.notify import announce, clear_notifications, notify_in_app
from .queries.second_looks import looks_for, waiting_for, why_not_settle


def take_second_look(*, by: Person, now: datetime) -> SecondLook | None:
    """Give the person the second look that they last had, or else the oldest. Nobody picks their own."""
    require(by, DECIDERS)
    with transaction.atomic():
        rows = _locking(waiting_for(by), skip_locked=True).order_by("created_at")
        look = rows.filter(person=by).first() or rows.filter(Q(person=None) | Q(held_until__lte=now)).first()
        if look:
            look.person = by
            look.held_until = now + timedelta(seconds=3 * settings.MEREHAVEN_CLAIM_SECONDS)
            look.save(update_fields=["person", "held_until"])
    return look


def _locking(rows: QuerySet[SecondLook], *, skip_locked: bool = False) -> QuerySet[SecondLook]:
    return rows.select_for_update(no_key=True, skip_locked=skip_locked, of=["self"])


def give_opinion(*, look_id: UUID, agrees: bool, message: str, by: Person, now: datetime) -> SecondLook:
    require(by, DECIDERS)
    check_message(message, required=not agrees)
    with transaction.atomic():
        look = get_visible(_locking(looks_for(by)), look_id)
        if look.status != LookStatus.WAITING:
            raise Conflict("This second look has already been given.")
        if look.person_id != by.pk or not waiting_for(by).filter(pk=look_id).exists():
            raise NotAllowed("This second look is not yours to give. Take the next one.")
        look.status = LookStatus.AGREED if agrees else LookStatus.DISPUTED
        look.held_until = None
        look.save(update_fields=["status", "held_until"])
        summary = f"Second look: {'agreed' if agrees else 'disagreed'}"
        review = _record(look, summary, {"opinion": "second_look", "agrees": agrees, "message": message}, by, now)
        if not agrees:
            managers = [each for each in managers_in([look.team_id]) if not why_not_settle(look, each)]
            text = f"A second look disagrees with the decision on {review}."
            announce(Event.LOOK_DISPUTED, text, about=look, people=managers, now=now)
            if not managers:
                call_admins(Event.LOOK_DISPUTED, text, team_ids=[look.team_id], to="settle it", now=now)
    return look


def settle(*, look_id: UUID, upheld: bool, message: str, by: Person, now: datetime) -> SecondLook:
    require(by, MANAGERS)
    check_message(message, required=True)
    with transaction.atomic():
        look = get_visible(_locking(looks_for(by)), look_id)
        if look.status != LookStatus.DISPUTED:
            raise Conflict("This is not a disagreement that waits to be settled.")
        if reason := why_not_settle(look, by):
            raise NotAllowed(reason)
        look.status = LookStatus.UPHELD if upheld else LookStatus.FAULTED
        look.save(update_fields=["status"])
        clear_notifications(look.get_absolute_url(), now=now)
        summary = f"Second look settled: the decision was {'right' if upheld else 'wrong'}"
        review = _record(look, summary, {"opinion": "settled", "upheld": upheld, "message": message}, by, now)
        if look.decision.person_id and not upheld:
            notify_in_app(
                look.decision.person_id, f"{by} found your decision on {review} wrong.", review=review, now=now
            )
    return look


def _record(look: SecondLook, summary: str, details: JsonObject, by: Person, now: datetime) -> Review:
    review = Review.objects.select_for_update(no_key=True).defer("search").get(pk=look.decision.review_id)
    if review.frozen is None:
        raise Conflict(f"{review} has been erased.")
    append(ReceiptKind.OPINION, summary, details, by=by, at=now, review=review, parent=look.decision.receipt)
    return review
