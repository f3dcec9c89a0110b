"""Making a review out of a proposal and the policy's ruling. Probes are made here too, so that they look alike."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any
from uuid import UUID

from ..dialects.middleware import TOOL_NEEDS_APPROVAL
from ..domain.proposals import Proposal, route_version
from ..domain.routes import Verdict
from ..domain.snapshots import Routing, Snapshot
from ..domain.words import shorten
from ..evidence.findings import CaseFindings
from ..evidence.titles import title_of
from ..models import Agent, ChecklistItem, Policy, Review, Stage
from ..rules.judging import Ruling
from ..rules.valuation import undeclared_key
from .approvals import offered
from .ask_about_amount import ask_about_amount, ask_if_limited
from .deadlines import set_deadline
from .search import search_vector


def compose_review(
    asked: Proposal,
    findings: CaseFindings,
    ruling: Ruling,
    *,
    agent: Agent,
    policy: Policy,
    can_say_no: bool,
    context: Mapping[str, Any],
    is_probe: bool = False,
    now: datetime,
) -> Review:
    """Build an unsaved review, with its deadline set.

    `findings` has `asked` once valued, with its marks. `context` holds the snapshot's fields about the run so far.
    Admins are asked about a real review's undeclared number, so the caller must save it in the same transaction.
    """
    route = ruling.route
    proposal = findings.proposal
    display = findings.display
    subject = findings.subject
    # A policy's checks are about whether to act, and a reconciliation is about what was done.
    checks = () if proposal.reconciles else ChecklistItem.objects.filter(checklist=UUID(route.checklist))
    title = shorten(title_of(proposal, display), 200)
    snapshot = Snapshot(
        proposal=proposal.model_copy(update={"allowed": offered(proposal, route, ruling.bar)}),
        routing=routing_of(asked, findings, ruling, can_say_no=can_say_no),
        checklist=[item.as_check() for item in checks],
        reasons=route.reasons,
        display=display,
        marks=findings.all_marks,
        **context,
    )
    review = Review(
        agent=agent,
        policy=policy,
        route_version=route_version(proposal),
        team_id=UUID(route.team),
        verdict=ruling.verdict,
        rule=ruling.rule,
        approvals_needed=route.approvals,
        priority=snapshot.priority,
        risk=snapshot.risk,
        created_at=now,
        title=title,
        subject=subject,
        why=why_listed(snapshot),
        amount=proposal.amount.value if proposal.amount else None,
        currency=proposal.amount.currency if proposal.amount else "",
        undeclared=undeclared_key(proposal, policy.terms.amounts),
        frozen=snapshot.as_json(),
        search=search_vector(snapshot, title, subject, agent.title),
    )
    review.snapshot = snapshot
    set_deadline(review, route.deadline_minutes, now=now)
    if not is_probe:
        _ask_admins(review, ruling, now)
    return review


def why_listed(snapshot: Snapshot) -> str:
    """Why it is here, for the queue: the agent's reason or, if it gave none of its own, the review rule's."""
    routing = snapshot.routing
    why = snapshot.proposal.why
    if (
        why in ("", TOOL_NEEDS_APPROVAL)
        and routing.verdict is Verdict.REVIEW
        and routing.sentence
        and not routing.cause
    ):
        cases, _, _verdict = routing.sentence.rpartition(": ")
        why = f"Matches rule {routing.rule}: {cases}"
    return shorten(why, 300)


def routing_of(asked: Proposal, findings: CaseFindings, ruling: Ruling, *, can_say_no: bool) -> Routing:
    may_see_total = findings.teams_counted <= {UUID(ruling.route.team)}  # Or it would give away another team's amount.
    return Routing(
        verdict=ruling.verdict,
        rule=ruling.rule,
        sentence=ruling.sentence,
        cause=ruling.cause,
        bar=ruling.bar,
        route=ruling.route,
        can_say_no=can_say_no,
        asked_allowed=asked.allowed,
        asked_amount=asked.amount,
        total=ruling.total if may_see_total else "",
    )


def _ask_admins(review: Review, ruling: Ruling, now: datetime) -> None:
    if ruling.needs_declaration and review.agent.stage == Stage.BOUNDED:
        ask_about_amount(review, review.undeclared, now=now)
    elif ruling.verdict is not Verdict.DENY:
        ask_if_limited(review, now=now)
