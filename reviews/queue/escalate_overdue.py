"""Taking each review's next escalation step when it is due. The review's lock makes each step happen once."""

import logging
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import QuerySet

from ..controls.queries import is_stopped
from ..core.access import claim_next_only_teams, live_claims
from ..core.locks import lock_pause_of
from ..core.receipts import append
from ..core.responsibility import managers_in
from ..domain.decisions import Submission
from ..domain.proposals import DecisionType
from ..models import ActorType, ClaimEnd, DecidedBy, ReceiptKind, Review, ReviewStatus, Stage, Thread
from ..models.notification import Topic
from ..notifications.events import Event
from ..notifications.notify import announce, notify_in_app
from ..routing.deadlines import set_escalation_step
from ..routing.eligibility import fit_members, why_not_to
from ..rules.ladder import EscalationStep
from .assign import bring_in_managers, move
from .claim import take_back
from .conclude import close, complete, record

_BATCH = 100
_LOOK_AGAIN = timedelta(minutes=15)
_POLICY = ActorType.POLICY

logger = logging.getLogger(__name__)


def due_for_escalation(now: datetime) -> QuerySet[Review]:
    return Review.objects.filter(status=ReviewStatus.OPEN, escalation_step_at__lte=now)


def escalate_overdue(*, now: datetime) -> None:
    due = due_for_escalation(now)
    # Someone at work on it gets a claim's length more before it is taken from them.
    grace = now - timedelta(seconds=settings.MEREHAVEN_CLAIM_SECONDS)
    in_hand = due.filter(
        escalation_step__in=[EscalationStep.BACKUP, EscalationStep.DECLINE],
        escalation_step_at__gt=grace,
        claims__in=live_claims(now),
    )
    for review_id in due.exclude(pk__in=in_hand).order_by("escalation_step_at").values_list("pk", flat=True)[:_BATCH]:
        try:
            _escalate_one(review_id, now)
        except (OperationalError, InterfaceError):
            raise
        except Exception:
            logger.exception("The deadline of review %s could not be handled.", review_id)
            due.filter(pk=review_id).update(escalation_step_at=now + _LOOK_AGAIN)


def _escalate_one(review_id: UUID, now: datetime) -> None:
    with transaction.atomic():
        thread = lock_pause_of(review_id)
        rows = due_for_escalation(now).select_for_update(no_key=True, of=["self"]).filter(pk=review_id)
        review = rows.select_related("agent", "policy", "team").defer("search").first()
        if review is None or review.escalation_step_at is None:
            return
        step = EscalationStep(review.escalation_step)
        if review.agent.stage == Stage.INSPECT or (step is EscalationStep.DECLINE and is_stopped(review.agent_id)):
            review.escalation_step_at = now + _LOOK_AGAIN
        else:
            # After downtime the next step counts from now, so that people still get their time.
            since = now if now - review.escalation_step_at > _LOOK_AGAIN else review.escalation_step_at
            _take_step(step, review, thread, now)
            set_escalation_step(review, after=step, since=since)
        review.save(update_fields=["escalation_step", "escalation_step_at"])


def _take_step(step: EscalationStep, review: Review, thread: Thread | None, now: datetime) -> None:
    if step is EscalationStep.REMIND:
        _remind(review, now)
    elif step is EscalationStep.BACKUP:
        _move_to_backup(review, now)
    elif step is EscalationStep.DECLINE and review.snapshot.routing.can_say_no:
        _decline(review, thread, now)
    elif step is EscalationStep.DECLINE:
        why = "The outcome is unknown" if review.snapshot.proposal.reconciles else "The agent cannot be told no"
        bring_in_managers(review, f"{why}, so it cannot be declined. It stays with the managers.", by=_POLICY, now=now)
    elif not review.escalated_at:
        bring_in_managers(review, "It is past its deadline.", by=_POLICY, now=now)


def _remind(review: Review, now: datetime) -> None:
    held = live_claims(now).filter(review=review).first()
    owner = held.person if held else review.assignee
    text = f"{review} is {'overdue' if review.due_at <= now else 'nearly due'}."
    append(ReceiptKind.ASSIGNMENT, "Reminder sent", {"change": "reminded"}, by=_POLICY, at=now, review=review)
    announce(Event.REVIEW_NEARLY_DUE, text, about=review, people=[owner] if owner else [], now=now)
    if not owner:
        _tell_team(review, text, now)


def _tell_team(review: Review, text: str, now: datetime) -> None:
    """Notify the members of the review's team who could go and claim it."""
    for person in fit_members(review):
        if review.team_id not in claim_next_only_teams(person):
            notify_in_app(person.pk, text, review=review, topic=Topic.WORK, now=now)


def _move_to_backup(review: Review, now: datetime) -> None:
    backup = review.team.backup
    if backup is None or review.managers_only:
        return
    if reason := why_not_to(review, backup):
        details = {"change": "not_moved", "message": reason}
        append(ReceiptKind.ASSIGNMENT, f"Not moved to {backup}", details, by=_POLICY, at=now, review=review)
    else:
        review.missed_by = review.missed_by or review.team
        review.save(update_fields=["missed_by"])
        move(review, backup, "It reached its deadline.", verb="Moved", by=_POLICY, now=now)
        _tell_team(review, f"{review} has reached its deadline, and moved to {backup}.", now)


def _decline(review: Review, thread: Thread | None, now: datetime) -> None:
    refusal = Submission(type=DecisionType.REJECT, message="Declined, because nobody decided this in time.")
    details = {"shown": review.amended or review.frozen, "cause": "timeout", "due_at": review.due_at}
    record(review, refusal, "Declined on a timeout", details, held=None, now=now)
    close(review, DecisionType.REJECT, DecidedBy.TIMEOUT, now=now)
    text = f"{review} ran out of time, and was declined."
    take_back(review, ClaimEnd.TAKEN_BACK, telling=text, now=now)
    announce(Event.REVIEW_TIMED_OUT, text, about=review, people=managers_in([review.team_id]), now=now)
    if thread and review.pause:
        complete(review.pause, thread, now=now)
