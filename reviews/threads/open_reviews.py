"""Opening a review for each of a pause's proposals, routed by the policy and with its frozen snapshot."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from ..attachments.store import keep_files
from ..core.locks import lock_history
from ..dialects import GATE, says_no
from ..domain.proposals import DecisionType, Proposal
from ..domain.routes import Verdict
from ..domain.snapshots import EarlierReceipt
from ..domain.values import Json, JsonObject
from ..evidence.context import PauseContext
from ..evidence.findings import CaseFindings
from ..evidence.related import save_keys
from ..evidence.sources import Source
from ..models import Decision, Pause, PauseStatus, Review, Stage, Thread
from ..queue.conclude import RESTORED, announce_opening, complete, decide_by_rule
from ..queue.queries.progress import story
from ..releases.outcomes import note_pause, note_unknown_outcome
from ..routing.compose import compose_review
from ..routing.tightening import scores_that_acted
from ..rules.judging import Ruling, judge
from ..rules.surroundings import with_pending_calls
from ..rules.valuation import valued

_MAX_RECEIPTS = 50


def open_reviews(
    pause: Pause,
    proposals: Sequence[Proposal],
    *,
    values: Json,
    last_message: Json,
    steps: Sequence[str],
    now: datetime,
) -> None:
    thread = pause.thread
    # The gate's author has chosen the evidence, and a request has no state.
    shows_state = pause.dialect != GATE and not thread.agent.is_external
    found = PauseContext(proposals, values, shows_state=shows_state, last_message=last_message)
    receipts = list(story().filter(thread=thread).reverse()[:_MAX_RECEIPTS])[::-1]
    run = {
        "steps": steps,
        "receipts": [EarlierReceipt(kind=each.kind, at=each.at, summary=each.summary) for each in receipts],
    }
    if pause.policy.terms.reads_history:
        lock_history(thread.agent_id)
    note_pause(thread)
    replaceable = _replaceable(thread)
    by_policy = False
    reviews = []
    for position, asked in enumerate(found.proposals):
        context = run | found.fields_for(asked)
        review = _routed(pause, asked, context, found.sources, _take_predecessor(replaceable, pause, asked), now)
        review.position = position
        review.save(force_insert=True)
        save_keys(review, review.snapshot)
        reviews.append(review)
        thread.subject = thread.subject or review.subject
        if review.verdict == Verdict.DENY and thread.agent.stage != Stage.INSPECT:
            decide_by_rule(review, DecisionType.REJECT, now=now)
        elif not review.left_to_policy:
            announce_opening(review, now=now)
        if review.left_to_policy or review.result:
            by_policy = True
    if pause.reconciles:
        thread.outcome_unknown = True
        note_unknown_outcome(thread, "An outcome is unknown, and waits for a person to reconcile it.", now=now)
    if by_policy:
        complete(pause, thread, now=now)
    keep_files(found.attachments, lambda digest: found.files.found[digest].content, reviews=reviews)


def _routed(
    pause: Pause, asked: Proposal, context: JsonObject, sources: Sequence[Source], earlier: Review | None, now: datetime
) -> Review:
    thread = pause.thread
    policy = pause.policy
    asked = with_pending_calls(asked, context["conversation"])
    proposal = valued(asked, policy.terms.amounts)
    subject = proposal.subject.strip() or thread.subject
    findings = CaseFindings.as_asked(proposal, sources, agent=thread.agent, subject=subject, now=now)
    ruling = judge(policy.terms, proposal, findings, has_requester=thread.requested_by_id is not None)
    if proposal.reconciles:
        ruling = _to_the_team_that_approved(ruling, proposal.reconciles, thread)
    ruling = ruling.barred_if_denied()  # At the inspect stage it stays open, and must not be approved later.
    may_act = ruling.verdict is Verdict.ALLOW and thread.agent.stage == Stage.BOUNDED and thread.is_on_stable_version
    if may_act and thread.restored_from:
        may_act = False
        ruling = replace(ruling, cause=RESTORED)
    if may_act and earlier and _people_had_acted(earlier):
        may_act = False
        ruling = replace(ruling, cause="People had taken up the request that this one replaces.")
    review = compose_review(
        asked,
        findings,
        ruling,
        agent=thread.agent,
        policy=policy,
        can_say_no=says_no(pause.dialect, asked),
        context=context,
        now=now,
    )
    review.pause = pause
    review.requested_by_id = thread.requested_by_id
    review.left_to_policy = may_act
    if earlier:
        review.replaces = earlier
        review.stood_down = earlier.stood_down
        if earlier.managers_only:
            review.managers_only = True
            review.escalated_at = earlier.escalated_at
    if review.left_to_policy:
        review.escalation_step_at = None
    return review


def _to_the_team_that_approved(ruling: Ruling, decision_id: str, thread: Thread) -> Ruling:
    """Send a reconciliation to the team whose decision it is about, so that the thread stays theirs."""
    for decided_id, team_id in Decision.objects.filter(review__pause__thread=thread).values_list("pk", "review__team"):
        if str(decided_id) == decision_id:
            return replace(ruling, route=ruling.route.model_copy(update={"team": str(team_id)}))
    return ruling


def _people_had_acted(review: Review) -> bool:
    """Whether anyone, or a judge, acted on this review or one that it replaces. If so, no rule may approve the next."""
    if scores_that_acted(review).exists():
        return True
    if review.managers_only or review.stood_down or review.decisions.exclude(person=None).exists():
        return True
    return review.replaces is not None and _people_had_acted(review.replaces)


def _replaceable(thread: Thread) -> list[Review]:
    ended = thread.pauses.filter(status__in=[PauseStatus.SUPERSEDED, PauseStatus.STALE])
    if not ended.exists():  # Most threads have none, and this query is much cheaper than the next.
        return []
    rows = Review.objects.filter(pause__in=ended, replacements=None, frozen__isnull=False)
    return list(rows.select_related("pause").order_by("-pause__ended_at", "number"))


def _take_predecessor(candidates: list[Review], pause: Pause, proposal: Proposal) -> Review | None:
    """Remove and return the withdrawn review that this replaces: of the same action, or else interrupt, or node."""

    def action_name(of: Proposal) -> str | None:
        return of.action.name if of.action else None

    def likeness(review: Review) -> tuple[bool, bool, bool, bool]:
        earlier = review.pause
        assert earlier is not None
        return (
            action_name(review.snapshot.proposal) == action_name(proposal),
            earlier.interrupt_id == pause.interrupt_id,
            # An Agent Server asks again under a new id.
            earlier.is_stuck and earlier.node == pause.node,
            review.snapshot.proposal.title == proposal.title,
        )

    alike = [review for review in candidates if any(likeness(review)[:3])]
    found = max(alike, key=likeness, default=None)
    if found:
        candidates.remove(found)
    return found
