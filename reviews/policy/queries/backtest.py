"""Replaying a draft over past reviews, beside the version in force."""

from collections import Counter
from dataclasses import dataclass, field

from ...controls.queries import OVERRIDES
from ...core.access import require
from ...domain.proposals import DecisionType, Money, Proposal
from ...domain.roles import OVERSEERS, Role
from ...domain.routes import Verdict
from ...evidence.findings import CaseFindings
from ...models import DecidedBy, Person, Policy, Review, Team
from ...rules.judging import Ruling, judge
from ...rules.surroundings import with_pending_calls
from ...rules.terms import Terms
from ...rules.valuation import source_for, valued

MOST_REPLAYED = 5_000
MOST_REPLAYED_WITH_HISTORY = 500
"""Each of those costs a few queries."""
_MOST_LISTED = 50


@dataclass
class Workload:
    verdicts: Counter[Verdict] = field(default_factory=Counter)
    decisions: Counter[str] = field(default_factory=Counter)
    """How many decisions each team's people would make, by its id."""
    doubts: int = 0

    def add(self, ruling: Ruling) -> None:
        self.verdicts[ruling.verdict] += 1
        if ruling.cause:
            self.doubts += 1
        if ruling.verdict is Verdict.REVIEW:
            self.decisions[ruling.route.team] += ruling.route.approvals


@dataclass(frozen=True)
class Match:
    """The draft's rule for a review, and the amount that it saw: the agent's, whatever people made of it."""

    rule: int | None
    amount: Money | None


@dataclass
class Disagreements:
    count: int = 0
    listed: list[tuple[Review, Match]] = field(default_factory=list)
    """Those that the viewer may see."""

    @property
    def unlisted(self) -> int:
        return self.count - len(self.listed)


@dataclass
class Backtest:
    replayed: int = 0
    in_force: Workload = field(default_factory=Workload)
    draft: Workload = field(default_factory=Workload)
    hits: Counter[int | None] = field(default_factory=Counter)
    """By the draft's rule."""
    unvalued: set[str] = field(default_factory=set)
    """Actions that it would allow without knowing any amount."""
    wrongly_allowed: Disagreements = field(default_factory=Disagreements)
    wrongly_denied: Disagreements = field(default_factory=Disagreements)

    @property
    def rows(self) -> list[tuple[str, int, int]]:
        old = self.in_force
        new = self.draft
        verdicts = {"Allowed": Verdict.ALLOW, "Denied": Verdict.DENY, "Sent to people": Verdict.REVIEW}
        teams = Team.objects.filter(pk__in={*old.decisions, *new.decisions})
        return [
            *((name, old.verdicts[verdict], new.verdicts[verdict]) for name, verdict in verdicts.items()),
            ("Of those, because a rule could not be applied", old.doubts, new.doubts),
            *((f"Decisions for {team}", old.decisions[str(team.pk)], new.decisions[str(team.pk)]) for team in teams),
        ]


def backtest(draft: Policy, viewer: Person) -> Backtest:
    """Judge past reviews by the draft and the version in force, as if the agent were bounded with no daily bounds."""
    require(viewer, OVERSEERS)
    current = draft.agent.policy
    result = Backtest()
    assert current is not None
    past = Review.objects.filter(agent=draft.agent_id, pause__isnull=False, frozen__isnull=False, replacements=None)
    most = MOST_REPLAYED_WITH_HISTORY if draft.terms.reads_history or current.terms.reads_history else MOST_REPLAYED
    for review in past.defer("search", "amended").order_by("-number")[:most].iterator(chunk_size=200):
        proposal, ruling = _replay(draft.terms, review)
        result.replayed += 1
        result.in_force.add(_replay(current.terms, review)[1])
        result.draft.add(ruling)
        result.hits[ruling.rule] += 1
        is_declared = proposal.amount or source_for(proposal, draft.terms.amounts)
        if ruling.verdict is Verdict.ALLOW and proposal.action and not is_declared:
            result.unvalued.add(proposal.action.name)
        if found := _disagreement(result, review, ruling):
            found.count += 1
            may_see = viewer.role == Role.AUDITOR or review.team_id in viewer.team_ids
            if may_see and len(found.listed) < _MOST_LISTED:
                found.listed.append((review, Match(ruling.rule, proposal.amount)))
    return result


def _replay(terms: Terms, review: Review) -> tuple[Proposal, Ruling]:
    proposal = valued(with_pending_calls(review.snapshot.asked, review.snapshot.conversation), terms.amounts)
    findings = CaseFindings.as_opened(review, proposal)
    return proposal, judge(terms, proposal, findings, has_requester=review.has_requester)


def _disagreement(result: Backtest, review: Review, ruling: Ruling) -> Disagreements | None:
    if review.decided_by != DecidedBy.PEOPLE:
        return None
    if ruling.verdict is Verdict.ALLOW and review.result in (*OVERRIDES, DecisionType.RESPOND):
        return result.wrongly_allowed
    return result.wrongly_denied if ruling.verdict is Verdict.DENY and review.result == DecisionType.APPROVE else None
