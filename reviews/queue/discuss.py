"""Comments on a review, and questions about it. None of this reaches the agent."""

import re
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet

from ..attachments.store import keep_upload
from ..core.access import get_visible, live_claims, require
from ..core.locks import live_claim, lock_review
from ..core.messages import check_message
from ..core.receipts import append
from ..domain.errors import Conflict, Invalid
from ..domain.roles import DECIDERS, Role
from ..domain.values import JsonObject
from ..models import ClaimEnd, Enquiry, OnHold, Person, Receipt, ReceiptKind, Review, ReviewStatus
from ..notifications.events import Event
from ..notifications.notify import announce, clear_notifications
from ..oversight import hooks
from ..routing.turns import others_in_turn
from .claim import end_claim
from .end_hold import end_due_holds

ANSWERERS = frozenset({*DECIDERS, Role.ADMIN})
"""Who can be asked. An auditor changes nothing, and a service reads no question."""
_MENTION = re.compile(r"(?<![\w@.+-])@([\w.@+-]{1,150})")
_MOST_MENTIONED = 20


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes


def askable(review: Review, by: Person) -> QuerySet[Person]:
    """Those whom this person may ask about the review: who decides in its team, and who requested it."""
    members = review.team.members.filter(role__in=DECIDERS).values("pk")
    rows = Person.objects.filter(Q(pk__in=members) | Q(pk=review.requested_by_id), role__in=ANSWERERS, is_active=True)
    return rows.exclude(pk=by.pk)


def comment(*, review_id: UUID, message: str, upload: Upload | None = None, by: Person, now: datetime) -> Review:
    """Comment on a review. It answers any question that the person was asked there, and calls those it mentions."""
    require(by, DECIDERS)
    check_message(message, required=upload is None)
    with transaction.atomic():
        review = lock_review(review_id, viewer=by)
        _require_not_erased(review)
        details: JsonObject = {"message": message}
        if upload:
            details["attachments"] = [keep_upload(upload.name, upload.content, review=review).as_json()]
        receipt = append(ReceiptKind.COMMENT, "Comment", details, by=by, at=now, review=review)
        mentioned = _mentioned_in(message, review, by)
        if mentioned and review.is_probe:
            _end_probe(review, by, now)
        elif not review.is_probe:
            for person in mentioned:
                _call(person, f"{by.name} mentioned you on {review}.", review, receipt, now)
            _count_as_reply(review, by, now)
    end_due_holds(now=now)
    return review


def ask(*, review_id: UUID, token: UUID, person: Person, message: str, by: Person, now: datetime) -> Review:
    """Ask a colleague or the requester. The review stays the asker's, even if their claim runs out meanwhile."""
    require(by, DECIDERS)
    if not message.strip():
        raise Invalid.at("message", "Write your question.")
    check_message(message)
    with transaction.atomic():
        review = lock_review(review_id, viewer=by)
        live_claim(review, token=token, holder=by, now=now)
        hooks.require_own_view_first(review, by)
        if not askable(review, by).filter(pk=person.pk).exists():
            raise Invalid.at("person", f"Ask someone else in {review.team}, or whoever requested it.")
        if review.is_probe:
            _end_probe(review, by, now)
            return review
        in_turn = Q(pk=review.pk) | Q(pk__in=others_in_turn(review).values("pk"))
        held = Review.objects.filter(in_turn, pk__in=live_claims(now).filter(person=by).values("review"))
        Review.objects.filter(pk__in=held.select_for_update(no_key=True, skip_locked=True)).update(assignee=by)
        details = {"message": message, "asked": person.pk}
        receipt = append(ReceiptKind.COMMENT, f"Asked {person}", details, by=by, at=now, review=review)
        _call(person, f"{by.name} has a question for you about {review}.", review, receipt, now)
    return review


def answer(*, enquiry_id: UUID, message: str, by: Person, now: datetime) -> Enquiry:
    """Answer a question. Being asked is authority enough, though it does not open the review to the person."""
    require(by, ANSWERERS)
    if not message.strip():
        raise Invalid.at("message", "Write your answer.")
    check_message(message)
    enquiry = get_visible(by.enquiries.all(), enquiry_id)
    with transaction.atomic():
        review = Review.objects.select_for_update(no_key=True).defer("search").get(pk=enquiry.review_id)
        _require_not_erased(review)
        append(ReceiptKind.COMMENT, "Answer", {"message": message}, by=by, at=now, review=review)
        _count_as_reply(review, by, now)
    end_due_holds(now=now)
    return enquiry


def _require_not_erased(review: Review) -> None:
    if review.frozen is None:
        raise Conflict(f"{review} has been erased.")


def _mentioned_in(message: str, review: Review, by: Person) -> list[Person]:
    """Those who can be asked and whose name follows an @. A full stop after a name is no part of it."""
    typed = _MENTION.findall(message)[:_MOST_MENTIONED]
    names = {name.casefold() for each in typed for name in (each, each.rstrip(".-"))}
    return [person for person in askable(review, by) if person.username.casefold() in names] if names else []


def not_reached(message: str, review: Review, by: Person) -> list[str]:
    """The names after an @ that are of nobody who can be mentioned."""
    reached = {person.username.casefold() for person in (by, *_mentioned_in(message, review, by))}
    typed = _MENTION.findall(message)[:_MOST_MENTIONED]
    return [
        f"@{name.rstrip('.-')}" for name in typed if reached.isdisjoint({name.casefold(), name.casefold().rstrip(".-")})
    ]


def _call(person: Person, text: str, review: Review, receipt: Receipt, now: datetime) -> None:
    enquiry = Enquiry.objects.create(review=review, person=person, receipt=receipt)
    path = enquiry.get_absolute_url()
    announce(Event.REVIEW_ASKED, text, about=path, people=[person], team_ids=[review.team_id], now=now)


def _count_as_reply(review: Review, by: Person, now: datetime) -> None:
    """Close what the person was asked in this turn, tell those who asked, and end any hold that waits for a reply."""
    turn = [review.pk, *others_in_turn(review).values_list("pk", flat=True)]
    open_to_them = by.enquiries.filter(review__in=turn, answered_at=None)
    enquiries = list(open_to_them.select_related("receipt__actor"))
    open_to_them.update(answered_at=now)
    for enquiry in enquiries:
        clear_notifications(enquiry.get_absolute_url(), now=now)
    if askers := {enquiry.receipt.actor for enquiry in enquiries if enquiry.receipt.actor}:
        announce(
            Event.REVIEW_ANSWERED, f"{by.name} has answered you about {review}.", about=review, people=askers, now=now
        )
    OnHold.objects.filter(review__in=turn, ends_on_reply=True).exclude(receipt__actor=by).update(until=now)


def _end_probe(review: Review, by: Person, now: datetime) -> None:
    """End a probe on which someone else is called, since nobody else may see it."""
    if review.status == ReviewStatus.OPEN:
        for held in review.claims.filter(ended_at=None):
            end_claim(held, ClaimEnd.HANDED_OVER, now=now)
        hooks.end_if_probe(review, "Asked someone", by=by, now=now)
