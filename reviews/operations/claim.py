"""Taking, keeping and giving up a review."""

from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction

from ..domain.errors import Conflict, NotAllowed
from ..domain.roles import DECIDERS
from ..ledger.append import append
from ..models import Claim, ClaimEnd, Draft, Person, ReceiptKind, Review, ReviewStatus
from ..queries.access import require
from ..queries.eligibility import obstacle
from ..queries.queue import claimable, live_claims
from .locks import live_claim, lock_review, require_open
from .messages import check_message
from .notify import notify


def claim(*, review_id: UUID, by: Person, now: datetime) -> Claim:
    """Claim a particular review, or renew one's own claim on it."""
    require(by, DECIDERS)
    with transaction.atomic():
        review = lock_review(review_id, viewer=by)
        require_open(review)
        if reason := obstacle(review, by):
            raise NotAllowed(reason)
        return _take(review, by, now)


def claim_next(*, by: Person, now: datetime) -> Claim | None:
    require(by, DECIDERS)
    lost: list[UUID] = []
    while True:
        with transaction.atomic():
            rows = claimable(by, now).exclude(pk__in=lost).defer("search")
            review = rows.select_for_update(no_key=True, skip_locked=True).first()
            if review is None:
                return None
            try:
                return _take(review, by, now, renewing=False)
            except Conflict:
                # Someone claimed it between our query's snapshot and its lock.
                lost.append(review.pk)


def continue_or_claim_next(*, by: Person, now: datetime) -> Claim | None:
    """For pages, where a second click must not leave a review held and forgotten."""
    require(by, DECIDERS)
    with transaction.atomic():
        Person.objects.select_for_update(no_key=True).get(pk=by.pk)
        return live_claims(now).filter(person=by).order_by("claimed_at").first() or claim_next(by=by, now=now)


def _take(review: Review, person: Person, now: datetime, *, renewing: bool = True) -> Claim:
    current = review.claims.filter(ended_at=None).first()
    if current and current.is_live(now):
        if current.person_id != person.pk or not renewing:
            raise Conflict(f"{current.person} holds {review}.")
        return _extend(current, now)
    if current:
        end_claim(current, ClaimEnd.EXPIRED, now=current.expires_at)
    return Claim.objects.create(review=review, person=person, claimed_at=now, expires_at=_expiry(now))


def renew(*, review_id: UUID, token: UUID, by: Person, now: datetime) -> Claim:
    """Extend a live claim. Unlike `claim`, this never takes back one that has ended."""
    with transaction.atomic():
        review = lock_review(review_id, viewer=by)
        return _extend(live_claim(review, token=token, holder=by, now=now), now)


def _extend(held: Claim, now: datetime) -> Claim:
    held.expires_at = _expiry(now)
    held.save(update_fields=["expires_at"])
    return held


def _expiry(now: datetime) -> datetime:
    return now + timedelta(seconds=settings.MEREHAVEN_CLAIM_SECONDS)


def release(
    *, review_id: UUID, token: UUID, by: Person, now: datetime, message: str = "", skip: bool = False
) -> Review:
    """Put a claimed review back in the queue. The draft is kept. "Claim next" passes over a skipped one."""
    require(by, DECIDERS)
    check_message(message)
    with transaction.atomic():
        review = lock_review(review_id, viewer=by)
        end = ClaimEnd.SKIPPED if skip else ClaimEnd.RELEASED
        end_claim(live_claim(review, token=token, holder=by, now=now), end, now=now)
        details = {"change": end, "message": message}
        append(ReceiptKind.ASSIGNMENT, "Skipped" if skip else "Released", details, by=by, at=now, review=review)
    return review


def end_claim(held: Claim, end: ClaimEnd, *, now: datetime) -> None:
    held.ended_at, held.ended_by = now, end
    held.save(update_fields=["ended_at", "ended_by"])


def take_back(review: Review, end: ClaimEnd, *, telling: str, now: datetime) -> None:
    """End whatever claim a locked review has, and tell its holder."""
    for held in review.claims.filter(ended_at=None):
        if held.is_live(now):
            notify(held.person_id, telling, review=review, now=now)
        end_claim(held, end, now=now)


def save_draft(*, review_id: UUID, fields: dict[str, list[str]], by: Person, now: datetime) -> bool:
    """Keep a form as it stands, even if its claim has run out. False once the review has closed."""
    require(by, DECIDERS)
    with transaction.atomic():
        review = lock_review(review_id, viewer=by)
        if review.status != ReviewStatus.OPEN or not review.claims.filter(person=by).exists():
            return False
        Draft.objects.update_or_create(review=review, person=by, defaults={"fields": fields, "saved_at": now})
    return True
