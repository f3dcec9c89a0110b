"""Letting a trusted judge's scores add scrutiny to open reviews, as their policy's rules say."""

import logging
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import F, Q, QuerySet

from ..core.locks import lock_pause_of
from ..core.receipts import append
from ..domain.words import listed
from ..evidence.findings import CaseFindings
from ..models import ActorType, ClaimEnd, Judge, JudgeScore, ReceiptKind, Review, ReviewStatus, ScoreStatus
from ..queue.claim import take_back
from ..queue.conclude import announce_opening
from ..queue.end_hold import end_hold
from ..routing.deadlines import bring_deadline_forward, resume_ladder, set_deadline
from ..routing.revaluing import follow_ratings
from ..routing.tightening import tightened
from ..rules.scrutiny import Scrutiny, scrutiny_for
from ..rules.valuation import valued
from .queries.trust import trust_of

_BATCH = 100

logger = logging.getLogger(__name__)


def tighten_waiting(*, judge: Judge, now: datetime) -> None:
    """Catch up with scores that came before the judge was trusted, or before their review took a later policy."""
    for review_id in list(_unchecked(judge).values_list("review", flat=True)[:_BATCH]):
        try:
            tighten(judge=judge, review_id=review_id, now=now)
        except Exception:  # It must not keep the others waiting.
            logger.exception("Review %s could not be checked against its scores.", review_id)


def tighten(*, judge: Judge, review_id: UUID, now: datetime) -> None:
    """Apply the rules that match an open review's scores. It takes a decision's locks, so the two never cross."""
    unchecked = _unchecked(judge).filter(review=review_id)
    if not unchecked.exists() or not trust_of(judge, now=now).is_trusted:
        return
    with transaction.atomic():
        lock_pause_of(review_id)
        review = Review.objects.select_for_update(no_key=True).defer("search").get(pk=review_id)
        score = unchecked.first()  # Read once it is locked, since it may just have been decided or erased.
        if score is None:
            return
        terms = review.policy.terms
        proposal = valued(review.asked, review.amount_sources)
        scrutiny = scrutiny_for(terms, proposal, CaseFindings.as_it_stands(review, proposal, now=now), score.scores)
        score.checked_by = review.policy
        if scrutiny.rules and not review.current.routing.bar:
            score.acted_at = score.acted_at or now
            score.approvals = scrutiny.approvals
            _apply(review, score, scrutiny, now)
        score.save(update_fields=["checked_by", "acted_at", "approvals"])


def _unchecked(judge: Judge) -> QuerySet[JudgeScore]:
    rows = judge.scores.filter(judge__is_on=True, status=ScoreStatus.SCORED)
    rows = rows.filter(review__agent=judge.agent_id, review__status=ReviewStatus.OPEN)
    return rows.filter(Q(checked_by=None) | ~Q(checked_by=F("review__policy")))


def _apply(review: Review, score: JudgeScore, scrutiny: Scrutiny, now: datetime) -> None:
    before = review.current
    after = tightened(before, scrutiny)
    asks_more = scrutiny.approvals > review.approvals_needed or after.checklist != before.checklist
    if after == before and not asks_more and not review.left_to_policy:
        return
    is_sooner = after.routing.route.deadline_minutes < before.routing.route.deadline_minutes
    if is_sooner:
        end_hold(review, by=ActorType.POLICY, now=now)
    review.amended = after.as_json()
    review.approvals_needed = max(review.approvals_needed, scrutiny.approvals)
    follow_ratings(review, before)
    if review.left_to_policy:
        review.left_to_policy = False
        set_deadline(review, after.routing.route.deadline_minutes, now=now)
        announce_opening(review, now=now)
    elif is_sooner:
        bring_deadline_forward(review, now=now)
        resume_ladder(review, review.policy.terms.ladder, now=now)
    terms = ["amended", "approvals_needed", "priority", "risk", "left_to_policy"]
    review.save(update_fields=[*terms, "due_at", "band", "escalation_step", "escalation_step_at"])
    _record(review, score, scrutiny, now)
    if asks_more:  # Whoever holds it has been reading it on other terms.
        telling = f"{review} now needs more approvals or checks. Claim it again to go on. Your draft is saved."
        take_back(review, ClaimEnd.TAKEN_BACK, telling=telling, now=now)


def _record(review: Review, score: JudgeScore, scrutiny: Scrutiny, now: datetime) -> None:
    details = {
        "change": "tightened",
        "message": " ".join(f"{rule.sentence}." for rule in scrutiny.rules.values()),
        "rules": list(scrutiny.rules),
        "judge_version": score.judge.number,
        "scores": score.scores,
        "approvals_needed": review.approvals_needed,
    }
    summary = f"Tightened by rule {listed(map(str, scrutiny.rules), 'and')} of policy {review.policy.number}"
    append(ReceiptKind.ASSIGNMENT, summary, details, by=ActorType.POLICY, at=now, review=review)
