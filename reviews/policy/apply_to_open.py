"""Applying the version in force to open reviews that nobody has decided. It decides none of them."""

from datetime import datetime
from uuid import UUID

from django.db import transaction

from ..core.access import get_visible, require
from ..core.receipts import append
from ..domain.errors import Conflict
from ..domain.roles import ADMINS
from ..domain.words import listed
from ..models import ActorType, ClaimEnd, Person, Policy, ReceiptKind, Review
from ..queue.assign import move
from ..queue.claim import take_back
from ..queue.conclude import announce_opening
from ..queue.end_assignment import return_to_queue
from ..queue.end_hold import end_hold
from ..routing.ask_about_amount import ask_if_limited
from ..routing.compose import why_listed
from ..routing.deadlines import bring_deadline_forward, resume_ladder, set_deadline
from ..routing.eligibility import why_unfit
from ..routing.rerouting import Rerouter, Rerouting
from ..routing.tightening import scores_that_acted
from .queries.open_reviews import MOST_AT_ONCE, undecided_before


def apply_to_open_reviews(*, policy_id: UUID, last_number: int, by: Person, now: datetime) -> tuple[int, int]:
    """Route the undecided reviews up to this number by the policy. Returns how many there were, and how many moved.

    Each has a transaction of its own, so that nobody waits for the rest.
    """
    require(by, ADMINS)
    policy = get_visible(Policy.objects.select_related("agent"), policy_id)
    if policy.agent.policy_id != policy.pk:
        raise Conflict("Only the version in force can be applied to open reviews.")
    rerouter = Rerouter(policy, now=now)
    rows = undecided_before(policy).filter(number__lte=last_number)
    applied = 0
    moved = 0
    for review_id in list(rows.values_list("pk", flat=True)[:MOST_AT_ONCE]):
        with transaction.atomic():
            list(Review.objects.select_for_update(no_key=True).filter(pk=review_id).values("pk"))
            # Read once it is locked, since someone may just have decided it or applied a later version.
            review = rows.filter(pk=review_id, policy__number__lt=policy.number).defer("search").first()
            if review:
                moves = _apply(rerouter.reroute(review), policy, by, now)
                applied += 1
                moved += bool(moves)
    return applied, moved


def _apply(rerouting: Rerouting, policy: Policy, by: Person, now: datetime) -> list[str]:
    review = rerouting.review
    moves = rerouting.moves
    earlier = review.policy
    was_left_to_policy = review.left_to_policy
    shortens_deadline = rerouting.shortens_deadline
    has_new_timing = shortens_deadline or earlier.terms.ladder != policy.terms.ladder
    if has_new_timing:
        end_hold(review, by=by, now=now)
    review.save(update_fields=_take_on(rerouting, policy))
    scores_that_acted(review).update(approvals=rerouting.approvals_for_scores)
    message = f"It {listed(moves, 'and')}." if moves else ""
    details = {"change": "rerouted", "message": message, "from_version": earlier.number, "rule": review.rule}
    append(ReceiptKind.ASSIGNMENT, f"Routed by policy version {policy.number}", details, by=by, at=now, review=review)
    if moves:  # Whoever holds it has been reading it on other terms.
        telling = f"A new policy applies to {review}. {message} Your draft is saved."
        take_back(review, ClaimEnd.TAKEN_BACK, telling=telling, now=now)
    _hand_on(rerouting, now)
    # After any move, since time is counted in the working hours of the team that has it.
    if was_left_to_policy:
        set_deadline(review, rerouting.after.routing.route.deadline_minutes, now=now)
        announce_opening(review, now=now)
    elif has_new_timing:
        if shortens_deadline:
            bring_deadline_forward(review, now=now)
        resume_ladder(review, earlier.terms.ladder, now=now)
    review.save(update_fields=["due_at", "band", "escalation_step", "escalation_step_at"])
    return moves


def _take_on(rerouting: Rerouting, policy: Policy) -> list[str]:
    """Give the review its new terms. Returns the fields that it changed, for the caller to save."""
    after = rerouting.after
    amount = after.proposal.amount
    changes = {
        "policy": policy,
        "amounts_policy": None,
        "amended": after.as_json(),
        "verdict": after.routing.verdict,
        "rule": after.routing.rule,
        "left_to_policy": False,
        "approvals_needed": rerouting.approvals,
        "why": why_listed(after),
        "risk": after.risk,
        "priority": rerouting.priority,
        "amount": amount.value if amount else None,
        "currency": amount.currency if amount else "",
        "undeclared": rerouting.undeclared,
    }
    for name, value in changes.items():
        setattr(rerouting.review, name, value)
    return list(changes)


def _hand_on(rerouting: Rerouting, now: datetime) -> None:
    review = rerouting.review
    if rerouting.team != review.team:
        move(review, rerouting.team, "The new policy sends it here.", verb="Moved", by=ActorType.POLICY, now=now)
        return
    if review.assignee and (reason := why_unfit(review, review.assignee)):
        return_to_queue(review, reason, by=ActorType.POLICY, now=now)
    ask_if_limited(review, now=now)
