"""Ending a probe, and flagging a reviewer whose probes show that they need retraining."""

from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from ..core.access import colleagues_of, get_visible, live_claims, require
from ..core.messages import check_message
from ..core.receipts import Actor, append
from ..core.responsibility import managers_in
from ..domain.decisions import Submission
from ..domain.errors import Conflict
from ..domain.roles import MANAGERS
from ..domain.words import label
from ..models import ActorType, Person, Probe, ReceiptKind, Retraining, Review, ReviewStatus
from ..models.probe import Score
from ..notifications.events import Event
from ..notifications.notify import announce, clear_notifications
from .queries.probes import results_of
from .scores import score

_ABANDONED_AFTER = timedelta(hours=24)
_REVIEWERS = "/quality/reviewers/"


def score_probe(review: Review, submission: Submission | None, *, now: datetime) -> Score:
    """Score and end a locked probe. `submission` is None if it was escalated."""
    found = score(review.probe.plant, review.snapshot.proposal, submission)
    _end(review, found, ReviewStatus.DECIDED if submission else ReviewStatus.WITHDRAWN, now)
    _flag_if_short(review, now)
    return found


def give_up_probe(review: Review, how: str, *, doubts: bool = False, by: Actor, now: datetime) -> None:
    """End a probe without a decision, with a receipt. With `doubts` it is scored as a rejection is."""
    if doubts:
        score_probe(review, None, now=now)
    else:
        _end(review, Score.LEFT, ReviewStatus.WITHDRAWN, now)
    details = {"case": review.probe.case_id, "sound": review.probe.is_sound, "score": review.probe.score}
    summary = f"{how}. Probe: {label(review.probe.score).lower()}"
    append(ReceiptKind.PROBE, summary, details, by=by, at=now, review=review)


def _end(review: Review, found: Score, status: ReviewStatus, now: datetime) -> None:
    review.status = status
    review.closed_at = now
    review.save(update_fields=["status", "closed_at"])
    review.drafts.all().delete()
    review.probe.score = found
    review.probe.scored_at = now
    review.probe.save(update_fields=["score", "scored_at"])


def _flag_if_short(review: Review, now: datetime) -> None:
    person = review.probe.person
    if not (cause := results_of(person).shortfall(review.team.probe_threshold / 100)):
        return
    _, is_new = Retraining.objects.get_or_create(
        person=person, cleared_at=None, defaults={"cause": cause, "flagged_at": now}
    )
    if is_new:
        text = f"{person} is flagged for retraining"
        details = {"change": "flagged", "person": person.pk, "cause": cause}
        append(ReceiptKind.ACCESS, text, details, by=ActorType.SYSTEM, at=now)
        people = [person, *managers_in([review.team_id])]
        announce(Event.CONTROL_CHANGED, f"{text}.", about=_REVIEWERS, part=str(person.pk), people=people, now=now)


def clear_flag(*, person_id: UUID, message: str, by: Person, now: datetime) -> Person:
    """Clear a reviewer's retraining flag. Their probes count afresh from now."""
    require(by, MANAGERS)
    check_message(message, required=True)
    person = get_visible(colleagues_of(by).exclude(pk=by.pk), person_id)
    with transaction.atomic():
        if not person.retrainings.filter(cleared_at=None).update(cleared_at=now):
            raise Conflict(f"{person} is not flagged.")
        clear_notifications(_REVIEWERS, part=str(person.pk), now=now)
        details = {"change": "flag_cleared", "person": person.pk, "message": message}
        append(ReceiptKind.ACCESS, f"Cleared the flag on {person}", details, by=by, at=now)
    return person


def abandoned_probes(now: datetime) -> QuerySet[Review]:
    """Open probes that were served so long ago that someone else would have taken a real review."""
    old = Probe.objects.filter(score="", served_at__lt=now - _ABANDONED_AFTER).values("review")
    return Review.objects.filter(pk__in=old, status=ReviewStatus.OPEN).exclude(claims__in=live_claims(now))


def end_abandoned_probes(*, now: datetime) -> None:
    rows = abandoned_probes(now)
    with transaction.atomic():
        for review in rows.select_for_update(no_key=True, skip_locked=True).defer("frozen", "search")[:100]:
            give_up_probe(review, "Abandoned", by=ActorType.SYSTEM, now=now)
