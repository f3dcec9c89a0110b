"""Recording a person's decision. The decision, its receipt and its pending delivery commit together."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db import transaction

from ..controls.alarms import watch_for_drift
from ..controls.queries import OVERRIDES
from ..core.access import require
from ..core.locks import live_claim, lock_history, lock_pause_of, lock_review, lock_turn
from ..domain.decisions import Submission, check_submission
from ..domain.errors import Conflict, Invalid, NotAllowed, NotVisible
from ..domain.proposals import DecisionType
from ..domain.roles import DECIDERS
from ..domain.snapshots import Snapshot
from ..domain.values import JsonObject, same
from ..domain.words import shorten
from ..evidence.findings import CaseFindings
from ..evidence.marks import marks_after_edit
from ..evidence.titles import title_of
from ..models import Checklist, Claim, ClaimEnd, DecidedBy, Decision, Person, Review, Stage
from ..notifications.events import Event
from ..notifications.notify import announce, notify_in_app
from ..oversight import hooks
from ..routing.approvals import Ceilings, Edit, amended, joins_count, only_lowers_amount, to_deliver
from ..routing.ask_about_amount import ask_about_amount, ask_if_limited
from ..routing.eligibility import ceilings_in, obstacle, over_ceilings, over_limit, why_removed
from ..routing.reindex import reindex
from ..routing.revaluing import follow_ratings, judge_by_all
from ..routing.tightening import approvals_for
from ..rules.judging import judge
from ..rules.terms import Terms
from ..rules.valuation import edited, responded, undeclared_key, valued
from .claim import end_claim
from .conclude import close, complete, record, said
from .drafts import keep_only_comments
from .manage_work import return_work_over_cap

PAST_TENSE = {
    DecisionType.APPROVE: "Approved",
    DecisionType.EDIT: "Edited and approved",
    DecisionType.REJECT: "Rejected",
    DecisionType.RESPOND: "Responded",
}


@dataclass(frozen=True)
class Vote:
    """A decision that a person sends, with the claim and the version that they made it under."""

    review_id: UUID
    token: UUID
    submission: Submission
    version: int | None


class UndeclaredAmount(NotAllowed):
    """A release was refused because nobody has said which argument of this action is its amount."""

    def __init__(self, reason: str, review: Review, action_key: str) -> None:
        super().__init__(reason)
        self.review = review
        self.action_key = action_key


def decide(
    *, review_id: UUID, token: UUID, submission: Submission, version: int | None = None, by: Person, now: datetime
) -> tuple[Decision, bool]:
    """Record a person's decision. Returns it, and whether this call made it: a repeated request gets the first one's.

    `version` is that of the proposal which the person read. None stands for the one that their claim showed.
    """
    (decided,) = decide_all([Vote(review_id, token, submission, version)], by=by, now=now)
    return decided


def decide_all(votes: Sequence[Vote], *, by: Person, now: datetime) -> list[tuple[Decision, bool]]:
    """Record a person's decisions on calls of one turn: all of them, or none. Each has its own receipt."""
    require(by, DECIDERS)
    try:
        with transaction.atomic():
            if len(votes) > 1:
                lock_turn([vote.review_id for vote in votes])
            decided = [_decide(vote, by, now) for vote in votes]
    except UndeclaredAmount as refusal:
        # The decision has been rolled back. If an edit brought the number in, this is the first that admins hear of it.
        with transaction.atomic():
            ask_about_amount(refusal.review, refusal.action_key, now=now)
        raise
    # In a transaction of its own, since a person and their other reviews are locked before this one.
    return_work_over_cap(by, now=now)
    return decided


def _decide(vote: Vote, by: Person, now: datetime) -> tuple[Decision, bool]:
    thread = lock_pause_of(vote.review_id)
    try:
        review = lock_review(vote.review_id, viewer=by)
        held = live_claim(review, token=vote.token, holder=by, now=now)
    except (Conflict, NotVisible):  # Their own edit may have moved it to another team.
        if earlier := Decision.objects.filter(review=vote.review_id, claim__token=vote.token, person=by).first():
            return _repeated(earlier, vote.submission), False
        raise
    if reason := obstacle(review, by):
        raise NotAllowed(reason)
    hooks.require_own_view_first(review, by)
    _require_version(review, vote.version)
    if vote.submission.type is not DecisionType.REJECT and (reason := why_removed(review.agent, thread)):
        raise Conflict(f"{reason} It can only be rejected. Any draft is saved.")
    held.person = by
    submission = check_submission(vote.submission, review.current)
    ceilings = ceilings_in(review.team_id, by)
    edit = _check_release(review, submission, by, ceilings, now)
    if review.is_probe:
        summary, details = hooks.answer_probe(review, submission, now=now)
        decision = record(review, submission, summary, details, held=held, now=now)
    else:
        decision = _record_vote(review, submission, edit, held, ceilings, now)
    end_claim(held, ClaimEnd.DECIDED, now=now)
    if thread and review.pause:
        thread.agent = review.agent  # The same agent, already loaded.
        if review.agent.stage == Stage.SHADOW:
            review.pause.decided_in_shadow = True
            review.pause.save(update_fields=["decided_in_shadow"])
        if review.result in OVERRIDES and thread.is_on_stable_version:
            watch_for_drift(thread.agent, now=now)
        if decision.is_final:
            review.pause.policy = review.policy
            complete(review.pause, thread, now=now)
    return decision, True


def _require_version(review: Review, version: int | None) -> None:
    """Refuse a decision that was made from another version of the proposal.

    A claim lasts for one version, and shows it. But a decision may have been prepared before the claim.
    """
    if version not in (None, review.round):
        raise Conflict(f"{review} has been changed since you read it, and is now at version {review.round}.")


def _repeated(earlier: Decision, submission: Submission) -> Decision:
    """Return the earlier decision if this submission repeats it, and refuse one that differs."""
    recorded = earlier.submission
    content = earlier.receipt.content
    try:
        if recorded and content:
            again = check_submission(submission, Snapshot.model_validate(content["shown"]).with_reject())
            if same(said(recorded), said(again)):
                return earlier
    except Invalid:
        pass
    raise Conflict(f"You have already decided {earlier.review} differently ({earlier.type}). Decisions are final.")


def _record_vote(
    review: Review, submission: Submission, edit: Edit | None, held: Claim, ceilings: Ceilings | None, now: datetime
) -> Decision:
    """Record the decision, and close the review on a rejection or the last approval needed."""
    by = held.person
    current = review.current
    summary = PAST_TENSE[submission.type]
    details = {
        "shown": review.amended or review.frozen,
        "authority": _authority(by, ceilings),
        "claimed_at": held.claimed_at,
    }
    if review.amounts_policy:
        details["amounts_version"] = review.amounts_policy.number
    sends = to_deliver(submission, current)
    is_final = True
    changed = []
    if submission.type is not DecisionType.REJECT:
        changed = _add_approval(review, submission, edit, by, now)
        given = len(review.approvers)
        needed = review.approvals_needed
        is_final = given >= needed
        details["approvals"] = {"given": given, "needed": needed}
        if needed > 1:
            summary += f" ({given} of {needed})"
    if sends is not submission:
        details["sends"] = {key: said(sends)[key] for key in ("type", "args", "message")}
    decision = record(review, submission, summary, details, held=held, is_final=is_final, before=current, now=now)
    hooks.draw_second_look(decision, review, now=now)
    if is_final:
        close(review, sends.type, DecidedBy.PEOPLE, also=changed, now=now)
    else:
        review.save(update_fields=changed)
        keep_only_comments(review.drafts.filter(person=by))
        ask_if_limited(review, now=now)
        text = f"{review} waits for approval {len(review.approvers) + 1} of {review.approvals_needed} in {review.team}."
        announce(Event.REVIEW_ASSIGNED, text, about=review, now=now)
    return decision


def _authority(person: Person, limits: Ceilings | None) -> JsonObject:
    teams = [team.name for team in person.own_teams]
    return {"name": person.username, "role": person.role, "teams": teams, "limits": limits}


def _check_release(
    review: Review, submission: Submission, by: Person, ceilings: Ceilings | None, now: datetime
) -> Edit | None:
    """Refuse what the policy or the person's limit forbids. Returns an edit as the policy sees it."""
    if submission.type is DecisionType.REJECT:
        return None
    current = review.current
    edit = _judge_edit(review, submission.args, now) if submission.args is not None else None
    if current.routing.bar:
        raise NotAllowed(current.routing.bar)
    proposal = edit.proposal if edit else current.proposal
    undeclared = edit.undeclared if edit else review.undeclared
    if reason := over_ceilings(proposal, by, ceilings, is_undeclared=bool(undeclared)):
        raise UndeclaredAmount(reason, review, undeclared) if undeclared else NotAllowed(reason)
    if submission.type is DecisionType.RESPOND:
        answered = responded(proposal, submission.response, review.amount_sources)
        if answered and (reason := over_ceilings(answered, by, ceilings)):
            raise NotAllowed(reason)
    return edit


def _add_approval(review: Review, submission: Submission, edit: Edit | None, by: Person, now: datetime) -> list[str]:
    """Add the person to the review's approvers. Returns the fields that it changed, for the caller to save."""
    current = review.current
    changed = ["approvers", "assignee"]
    if not joins_count(submission, current):
        for person_id in review.approvers:
            notify_in_app(
                person_id, f"{by} changed {review}, so your approval no longer counts.", review=review, now=now
            )
        review.approvers = []
        review.round += 1
        review.amended = amended(current, submission, by.username, edit).as_json()
        changed += ["round", "amended"]
        if edit:
            changed += _follow_edit(review, current, edit, by)
    review.approvers = [*review.approvers, by.pk]
    review.assignee = None
    if len(review.approvers) < review.approvals_needed:
        if review.managers_only:
            review.escalated_at = None
        review.managers_only = False
        changed += ["escalated_at", "managers_only"]
    return changed


def _judge_edit(review: Review, args: JsonObject, now: datetime) -> Edit:
    sources = review.amount_sources
    proposal = edited(review.asked, args, sources)
    if any(terms.reads_history for terms in review.binding_terms):
        lock_history(review.agent_id)
    findings = CaseFindings.as_changed(review, proposal, marks_after_edit(review.current, proposal), now=now)
    for terms in review.binding_terms:
        _refuse_denied(review, findings, terms)
    ruling = judge_by_all(review.binding_terms, proposal, findings, has_requester=review.has_requester)
    if ruling.bar:
        raise NotAllowed(ruling.bar)
    if DecisionType.EDIT not in ruling.route.allowed:
        raise NotAllowed("As edited, this falls under a rule that allows no edits.")
    is_same = ruling.route.checklist == review.current.routing.route.checklist
    checks = () if is_same else Checklist.objects.get(pk=ruling.route.checklist).checks()
    # Rewriting a number as words does not declare it.
    undeclared = review.undeclared or undeclared_key(proposal, sources)
    return Edit(proposal, ruling, checks, findings.all_marks, undeclared)


def _refuse_denied(review: Review, findings: CaseFindings, terms: Terms) -> None:
    ruling = judge(terms, findings.proposal, findings, has_requester=review.has_requester)
    # A deny that the edit has merely put in doubt refuses it too, or a change of case would get round any deny.
    asked = CaseFindings.as_changed(review, valued(review.asked, terms.amounts), review.snapshot.marks, now=findings.at)
    known = judge(terms, asked.proposal, asked, has_requester=True).denials
    if denials := ruling.denials - (known - {ruling.rule}):
        number = ruling.rule if ruling.rule in denials else min(denials)
        verb = "says" if number == ruling.rule else "could not be ruled out"
        raise NotAllowed(f"Policy refuses this edit. Rule {number} {verb}: {terms.rules[number - 1].sentence}.")


def _follow_edit(review: Review, before: Snapshot, edit: Edit, by: Person) -> list[str]:
    """Update the review's amount, team and approvals needed after an edit. Returns the fields that it changed.

    The stricter rule applies. Raising an action into another team's range cannot get round that team.
    """
    route = edit.ruling.route
    amount = edit.proposal.amount
    review.amount = amount.value if amount else None
    review.currency = amount.currency if amount else ""
    review.undeclared = edit.undeclared
    review.title = shorten(title_of(edit.proposal, before.display), 200)
    follow_ratings(review, before)
    reindex(review)
    review.approvals_needed = approvals_for(review)
    team_id = UUID(route.team)
    is_easier = route.approvals < before.routing.route.approvals or only_lowers_amount(before.proposal, edit.proposal)
    if route.team != before.routing.route.team and not is_easier:
        is_beyond = over_limit(edit.proposal, by, team_id, is_undeclared=bool(edit.undeclared))
        if team_id not in by.team_ids or is_beyond:
            review.approvals_needed = max(review.approvals_needed, route.approvals + 1)
        if review.approvals_needed > 1:
            review.team_id = team_id
        review.amended["routing"]["route"]["team"] = route.team
    else:
        review.amended["routing"]["route"]["team"] = before.routing.route.team
    return ["title", "amount", "currency", "undeclared", "approvals_needed", "team", "risk", "priority"]
