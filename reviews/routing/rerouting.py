"""What an undecided review becomes under a later version of its policy. Whatever the rule says, people decide it."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from ..domain.snapshots import Snapshot
from ..domain.urgency import Priority
from ..domain.words import counted, listed, minutes_as_words
from ..evidence.findings import CaseFindings
from ..models import Checklist, Policy, Review, Team
from ..rules.judging import judge
from ..rules.ladder import Ladder
from ..rules.scrutiny import scrutiny_for
from ..rules.valuation import undeclared_key, valued
from .approvals import offered
from .compose import routing_of
from .tightening import scores_that_acted, tightened


@dataclass(frozen=True)
class Rerouting:
    review: Review
    after: Snapshot
    team: Team
    priority: Priority
    undeclared: str
    ladder: Ladder
    approvals_for_scores: int
    """What this version's rules ask for the scores that have acted on the review."""

    @property
    def approvals(self) -> int:
        return max(self.after.routing.route.approvals, self.approvals_for_scores)

    @property
    def shortens_deadline(self) -> bool:
        return self.after.routing.route.deadline_minutes < self.review.current.routing.route.deadline_minutes

    @property
    def _is_declined_sooner(self) -> bool:
        before = self.review.policy.terms.ladder.decline_after
        after = self.ladder.decline_after
        return after is not None and (before is None or after < before)

    @property
    def moves(self) -> list[str]:
        """What changes for whoever decides it, in words that hold nothing of the case. Ask before it is applied."""
        review = self.review
        before = review.current
        route = self.after.routing.route
        if self.after.routing.bar:
            return [] if before.routing.bar else ["can only be rejected"]
        changes = {
            "can be approved again": bool(before.routing.bar),
            "waits for people, not for a rule": review.left_to_policy,
            f"moves from {review.team} to {self.team}": self.team != review.team,
            f"needs {counted(self.approvals, 'approval')}, not {review.approvals_needed}": (
                self.approvals != review.approvals_needed
            ),
            "has other checks": self.after.checklist != before.checklist,
            f"offers {listed(self.after.proposal.allowed, 'and')}": (
                not before.routing.bar and self.after.proposal.allowed != before.proposal.allowed
            ),
            f"is due within {minutes_as_words(route.deadline_minutes)}": self.shortens_deadline,
            "is declined if nobody decides it in time": self._is_declined_sooner,
            f"has {self.after.risk.name.lower()} risk": self.after.risk != review.risk,
            f"has {self.priority.name.lower()} priority": self.priority != review.priority,
        }
        return [words for words, is_changed in changes.items() if is_changed]


class Rerouter:
    """Routes reviews by one version of a policy, or by a draft."""

    def __init__(self, policy: Policy, *, now: datetime) -> None:
        self._now = now
        self._terms = policy.terms
        self._reads_scores = any(rule.reads_scores for rule in self._terms.rules)
        self._teams = Team.objects.in_bulk()
        routes = [self._terms.otherwise, *(rule.route(self._terms.otherwise) for rule in self._terms.rules)]
        checklists = Checklist.objects.filter(pk__in={route.checklist for route in routes})
        self._checks = {str(each.pk): tuple(each.checks()) for each in checklists}

    def reroute(self, review: Review) -> Rerouting:
        """A manager's priority stands. So does any move, unless the route now names another team."""
        before = review.current
        asked = review.asked
        proposal = valued(asked, self._terms.amounts)
        findings = CaseFindings.as_it_stands(review, proposal, now=self._now)
        ruling = judge(self._terms, proposal, findings, has_requester=review.has_requester).barred_if_denied()
        route = ruling.route
        changes = {
            "proposal": proposal.model_copy(update={"allowed": offered(proposal, route, ruling.bar)}),
            "routing": routing_of(asked, findings, ruling, can_say_no=before.routing.can_say_no),
            "checklist": self._checks[route.checklist],
            "reasons": route.reasons,
        }
        after = before.model_copy(update=changes)
        approvals_for_scores = 1
        for score in scores_that_acted(review) if self._reads_scores else ():
            scrutiny = scrutiny_for(self._terms, proposal, findings, score.scores)
            after = tightened(after, scrutiny)
            approvals_for_scores = max(approvals_for_scores, scrutiny.approvals)
        stays = ruling.bar or route.team == before.routing.route.team
        is_set_by_hand = review.priority != before.priority
        return Rerouting(
            review=review,
            after=after,
            team=review.team if stays else self._teams[UUID(route.team)],
            priority=Priority(review.priority) if is_set_by_hand else after.priority,
            undeclared=undeclared_key(proposal, self._terms.amounts),
            ladder=self._terms.ladder,
            approvals_for_scores=approvals_for_scores,
        )
