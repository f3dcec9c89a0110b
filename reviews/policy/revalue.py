"""Applying a policy's Amounts to the reviews that were open before it was published."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from uuid import UUID

from ..core.receipts import append
from ..evidence.findings import CaseFindings
from ..models import ActorType, Checklist, ClaimEnd, Person, Policy, ReceiptKind, Review, ReviewStatus, Team
from ..notifications.notify import notify_in_app
from ..queue.assign import move
from ..queue.claim import take_back
from ..queue.end_assignment import return_to_queue
from ..routing.ask_about_amount import close_questions
from ..routing.eligibility import over_limit, why_unfit
from ..routing.revaluing import follow_ratings, judge_by_all, revalued
from ..rules.valuation import AmountSource, action_key, edited, responded, source_for, valued

_REVALUED = (
    "amounts_policy",
    "undeclared",
    "amended",
    "amount",
    "currency",
    "approvals_needed",
    "approvers",
    "risk",
    "priority",
)


def lock_affected(agent_id: UUID, sources: Sequence[AmountSource]) -> list[Review]:
    """Lock the agent's open reviews that these declarations would change."""
    if not sources:
        return []
    rows = Review.objects.filter(agent=agent_id, status=ReviewStatus.OPEN, frozen__isnull=False)
    rows = rows.select_related("pause").prefetch_related("policy", "amounts_policy").defer("search", "pause__payload")
    ids = [review.pk for review in rows.iterator(chunk_size=200) if _is_affected(review, sources)]
    return list(rows.filter(pk__in=ids).select_for_update(no_key=True, of=["self"]).order_by("number"))


def _is_affected(review: Review, sources: Sequence[AmountSource]) -> bool:
    asked = review.asked
    source = source_for(asked, sources)
    if source is None or asked.amount:
        return False
    # A snapshot of an earlier release can lack an amount that its own policy names.
    return bool(review.undeclared) or source != source_for(asked, review.amount_sources)


def apply_amounts(policy: Policy, reviews: Sequence[Review], *, by: Person, now: datetime) -> None:
    """Value these locked reviews by the published policy's Amounts, and stop asking about what it declares."""
    for review in reviews:
        _revalue(review, policy, by, now)
    close_questions(policy.agent_id, [action_key(source.action) for source in policy.terms.amounts], now=now)


def _revalue(review: Review, policy: Policy, by: Person, now: datetime) -> None:
    before = review.current
    source = source_for(review.asked, policy.terms.amounts)
    assert source is not None
    review.amounts_policy = policy
    _value_again(review, source, now)
    follow_ratings(review, before)
    team = _destination(review, before.routing.route.team)
    dropped = _drop_approvals(review, team, now)
    review.save(update_fields=_REVALUED)
    if not review.is_probe:
        details = {
            "change": "valued",
            "message": f"{source.sentence}.",
            "amounts_version": policy.number,
            "approvals_needed": review.approvals_needed,
            "approvals_withdrawn": [person.username for person in dropped],
        }
        summary = f"Valued by policy version {policy.number}"
        append(ReceiptKind.ASSIGNMENT, summary, details, by=by, at=now, review=review)
    _hand_on(review, team, now)


def _value_again(review: Review, source: AmountSource, now: datetime) -> None:
    current = review.current
    asked = review.asked
    if current.edit_message is not None and current.proposal.action:
        proposal = edited(asked, current.proposal.action.args, [source])
    else:
        proposal = valued(asked, [source])
    findings = CaseFindings.as_it_stands(review, proposal, now=now)
    ruling = judge_by_all(review.binding_terms, proposal, findings, has_requester=review.has_requester)
    is_rerouted = review.pause is not None and review.pause.policy_id != review.policy_id
    ruling = replace(ruling, bar=(current if is_rerouted else review.snapshot).routing.bar or ruling.bar)
    is_same = ruling.route.checklist == current.routing.route.checklist
    checks = () if is_same else Checklist.objects.get(pk=ruling.route.checklist).checks()
    after = revalued(current, proposal, ruling, checks=checks)
    review.amended = after.as_json()
    review.undeclared = ""
    review.amount = proposal.amount.value if proposal.amount else None
    review.currency = proposal.amount.currency if proposal.amount else ""
    review.approvals_needed = max(review.approvals_needed, after.routing.route.approvals)


def _destination(review: Review, routed_to: str) -> Team:
    """The team that a review's amount calls for. If it was routed there already, any later move stands."""
    team_id = review.current.routing.route.team
    return review.team if team_id == routed_to or review.is_probe else Team.objects.get(pk=team_id)


def _drop_approvals(review: Review, team: Team, now: datetime) -> list[Person]:
    """Take back the approvals of those who could not give them now, and return those people."""
    current = review.current
    answered = current.standing and responded(current.proposal, current.standing.response, review.amount_sources)
    agreed_to = [current.proposal, answered] if answered else [current.proposal]
    dropped = []
    for person in Person.objects.filter(pk__in=review.approvers):
        is_outsider = team.pk != review.team_id and team.pk not in person.team_ids
        if is_outsider or any(over_limit(proposal, person, team.pk) for proposal in agreed_to):
            dropped.append(person)
            review.approvers.remove(person.pk)
            text = f"The amount of {review} has been declared and is beyond you, so your approval no longer counts."
            notify_in_app(person.pk, text, review=review, now=now)
    return dropped


def _hand_on(review: Review, team: Team, now: datetime) -> None:
    if team.pk != review.team_id:
        move(review, team, "Its amount is for this team.", verb="Moved", by=ActorType.POLICY, now=now)
    elif review.assignee and (reason := why_unfit(review, review.assignee)):
        return_to_queue(review, reason, by=ActorType.POLICY, now=now)
        take_back(review, ClaimEnd.TAKEN_BACK, telling=f"{review} has gone back to the queue.", now=now)
