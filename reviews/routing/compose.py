"""Making a review out of a proposal and the policy's ruling. Probes are made here too, so that they look alike."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from ..domain.proposals import Proposal, route_version
from ..domain.routes import Verdict
from ..domain.snapshots import Routing, Snapshot
from ..domain.urgency import Priority, Risk
from ..domain.words import shorten
from ..evidence.marks import marks_of
from ..evidence.sources import Source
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
    proposal: Proposal,
    ruling: Ruling,
    *,
    agent: Agent,
    policy: Policy,
    subject: str,
    can_say_no: bool,
    context: Mapping[str, Any],
    sources: Sequence[Source],
    is_probe: bool = False,
    now: datetime,
) -> Review:
    """Build an unsaved review, with its deadline set.

    `proposal` is `asked` once valued. `context` holds the snapshot's fields about the run so far, and
    `sources` are what its arguments are compared with.
    Admins are asked about a real review's undeclared number, so the caller must save it in the same transaction.
    """
    route = ruling.route
    # A policy's checks are about whether to act, and a reconciliation is about what was done.
    checks = () if proposal.reconciles else ChecklistItem.objects.filter(checklist=UUID(route.checklist))
    display = agent.display_of(proposal.action.name if proposal.action else "")
    title = shorten(title_of(proposal, display), 200)
    snapshot = Snapshot(
        proposal=proposal.model_copy(update={"allowed": offered(proposal, route, ruling.bar)}),
        routing=Routing(
            verdict=ruling.verdict,
            rule=ruling.rule,
            sentence=ruling.sentence,
            cause=ruling.cause,
            bar=ruling.bar,
            route=route,
            can_say_no=can_say_no,
            asked_allowed=asked.allowed,
            asked_amount=asked.amount,
        ),
        checklist=[item.as_check() for item in checks],
        reasons=route.reasons,
        display=display,
        marks=marks_of(proposal, display, sources),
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
        priority=Priority.URGENT if proposal.reconciles else Priority.NORMAL,
        risk=Risk[proposal.risk.upper()] if proposal.risk else Risk.UNRATED,
        created_at=now,
        title=title,
        subject=shorten(subject, 200),
        why=shorten(proposal.why, 300),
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


def _ask_admins(review: Review, ruling: Ruling, now: datetime) -> None:
    if ruling.needs_declaration and review.agent.stage == Stage.BOUNDED:
        ask_about_amount(review, review.undeclared, now=now)
    elif ruling.verdict is not Verdict.DENY:
        ask_if_limited(review, now=now)
