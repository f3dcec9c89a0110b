"""Closing reviews, by people or by policy, and readying a pause once none of its reviews is open."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from uuid import uuid4

from django.utils import timezone

from ..controls.queries import is_stopped
from ..core import background
from ..core.receipts import append
from ..domain.decisions import Submission, objections
from ..domain.proposals import DecisionType
from ..domain.snapshots import Snapshot
from ..domain.values import JsonObject
from ..models import (
    ActorType,
    Agent,
    Claim,
    DecidedBy,
    Decision,
    Pause,
    PauseStatus,
    Precedence,
    ReceiptKind,
    Review,
    ReviewStatus,
    Spend,
    Stage,
    Thread,
    Trouble,
)
from ..notifications.events import Event
from ..notifications.notify import announce, clear_notifications
from ..oversight import hooks
from ..releases.outcomes import note_decision
from ..routing.deadlines import set_deadline
from ..routing.eligibility import why_no_rule_may_approve
from .drafts import keep_only_comments

RESTORED = "The thread was restored from a backup, and this may have been done since."


def said(submission: Submission) -> JsonObject:
    return submission.model_dump(mode="json", exclude={"has_value"} if submission.has_value else {"has_value", "value"})


def record(
    review: Review,
    submission: Submission,
    summary: str,
    details: JsonObject,
    *,
    held: Claim | None,
    is_final: bool = True,
    before: Snapshot | None = None,
    now: datetime,
) -> Decision:
    """Store a decision and its receipt. Without a claim it is the policy's. `before` is what a real review showed."""
    decision_id = uuid4()
    person = held.person if held else None
    details = said(submission) | {"decision": decision_id, "stage": review.agent.stage, "final": is_final} | details
    kind = ReceiptKind.PROBE if review.is_probe else ReceiptKind.DECISION
    receipt = append(kind, f"{summary}: {review.title}", details, by=person or ActorType.POLICY, at=now, review=review)
    return Decision.objects.create(
        id=decision_id,
        review=review,
        type=submission.type,
        person=person,
        claim=held,
        round=review.round,
        is_final=is_final,
        receipt=receipt,
        decided_at=now,
        seconds=_seconds_held(held, now) if held else None,
        **(objections(submission, before) if before else {}),
    )


def _seconds_held(held: Claim, now: datetime) -> int:
    claims = Claim.objects.filter(review=held.review_id, person=held.person_id).values_list("claimed_at", "ended_at")
    return max(0, round(sum(((ended_at or now) - claimed_at).total_seconds() for claimed_at, ended_at in claims)))


def close(
    review: Review, result: DecisionType, decided_by: DecidedBy, *, also: Sequence[str] = (), now: datetime
) -> None:
    """Mark the review as decided. `also` names other fields to save with it, since each write updates many indexes."""
    review.status = ReviewStatus.DECIDED
    review.closed_at = now
    review.result = result
    review.decided_by = decided_by
    review.save(update_fields=["status", "closed_at", "result", "decided_by", *also])
    keep_only_comments(review.drafts.all())
    clear_notifications(review, now=now)
    note_decision(review, now=now)


def decide_by_rule(review: Review, kind: DecisionType, *, now: datetime) -> None:
    assert review.rule is not None
    rule = review.policy.terms.rules[review.rule - 1]
    version = review.policy.number
    message = "" if kind is DecisionType.APPROVE else rule.message or "Policy does not allow this action."
    summary = f"{'Allowed' if kind is DecisionType.APPROVE else 'Denied'} by rule {review.rule} of policy {version}"
    details = {"shown": review.frozen, "rule": {"number": review.rule, "sentence": rule.sentence, "version": version}}
    decision = record(review, Submission(type=kind, message=message), summary, details, held=None, now=now)
    hooks.draw_second_look(decision, review, now=now)
    close(review, kind, DecidedBy.RULE, now=now)


def complete(pause: Pause, thread: Thread, *, now: datetime) -> None:
    """Queue the pause for delivery, if none of its reviews waits for a person. The caller has locked the thread.

    Allow rules act only here, so a batch that never completes spends nothing.
    """
    states = pause.reviews.values_list("status", "left_to_policy", "result", "closed_at")
    open_for_a_rule = [left_to_policy for status, left_to_policy, _, _ in states if status == ReviewStatus.OPEN]
    if not all(open_for_a_rule):
        return
    if open_for_a_rule:
        rows = pause.reviews.filter(status=ReviewStatus.OPEN).order_by("number")
        allowed = rows.select_for_update(no_key=True, of=["self"])
        if not _allow(list(allowed.select_related("policy", "agent").defer("search")), thread, now):
            return
    approved = [closed_at or now for _, _, result, closed_at in states if result != DecisionType.REJECT]
    pause.status = PauseStatus.READY
    pause.expires_at = min(approved) + timedelta(minutes=pause.policy.approval_minutes) if approved else None
    pause.save(update_fields=["status", "expires_at"])
    if thread.trouble == Trouble.STALE:
        thread.trouble = ""
        thread.cause = ""
    background.wake(thread, Precedence.DELIVERY, now=now)


def _allow(reviews: Sequence[Review], thread: Thread, now: datetime) -> bool:
    """Approve all of these reviews by rule, or none, in which case those that no rule may approve go to people."""
    agent = thread.agent
    spend, _ = Spend.objects.select_for_update().get_or_create(agent=agent, day=timezone.localdate(now))
    causes = {review: _why_rule_may_not_act(review, thread) or _spend_on(review, spend, agent) for review in reviews}
    for review, cause in causes.items():
        if cause:
            _give_to_people(review, cause, now)
    if any(causes.values()):
        return False
    spend.save()
    for review in reviews:
        decide_by_rule(review, DecisionType.APPROVE, now=now)
    return True


def _why_rule_may_not_act(review: Review, thread: Thread) -> str:
    """Why the allow rule that matched this review may no longer act, or ""."""
    agent = thread.agent
    if thread.restored_from:
        return RESTORED
    if agent.stage != Stage.BOUNDED or not thread.is_on_stable_version:
        return "The agent is no longer bounded."
    if agent.policy_id != review.policy_id:
        return "The policy has changed since."
    return "The stop switch is on." if is_stopped(agent.pk) else why_no_rule_may_approve(review, agent)


def _spend_on(review: Review, spend: Spend, agent: Agent) -> str:
    """Count the review against today's allowance for allow rules. Returns why it does not fit, or ""."""
    if spend.count >= agent.daily_count:
        return "Allow rules have used up today’s count."
    if review.amount is not None:
        if review.currency not in agent.daily_values:
            return f"Allow rules have no daily value in {review.currency}."
        total = Decimal(spend.values.get(review.currency, 0)) + review.amount
        if total > Decimal(agent.daily_values[review.currency]):
            return "It would take allow rules over today’s value."
        spend.values[review.currency] = f"{total.normalize():f}"
    spend.count += 1
    return ""


def _give_to_people(review: Review, cause: str, now: datetime) -> None:
    review.left_to_policy = False
    set_deadline(review, review.snapshot.routing.route.deadline_minutes, now=now)
    review.save(update_fields=["left_to_policy", "due_at", "band", "escalation_step", "escalation_step_at"])
    details = {"change": "given_to_people", "message": cause}
    summary = f"Rule {review.rule} could not act"
    append(ReceiptKind.ASSIGNMENT, summary, details, by=ActorType.POLICY, at=now, review=review)
    announce_opening(review, now=now)


def announce_opening(review: Review, *, now: datetime) -> None:
    announce(Event.REVIEW_OPENED, f"{review} from {review.agent} waits for {review.team}.", about=review, now=now)
