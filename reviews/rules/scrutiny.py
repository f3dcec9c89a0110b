"""What the rules that read a judge's scores add to a review.

They stand outside the order of the other rules, so they hide none. All that match apply, and each can only add.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from ..domain.proposals import Proposal
from ..domain.routes import Route
from ..domain.urgency import priority_named, risk_named
from .facts import Fact
from .findings import Findings
from .terms import Rule, Terms


@dataclass(frozen=True)
class Scrutiny:
    rules: dict[int, Rule]
    """Those that match, by number."""

    @property
    def approvals(self) -> int:
        return max((rule.approvals or 1 for rule in self.rules.values()), default=1)

    @property
    def checklists(self) -> list[str]:
        return [rule.checklist for rule in self.rules.values() if rule.checklist]

    def hurried(self, route: Route) -> Route:
        """The route with the shortest deadline, and the highest priority and risk."""
        for rule in self.rules.values():
            changes: dict[str, object] = {}
            if rule.deadline_minutes and rule.deadline_minutes < route.deadline_minutes:
                changes["deadline_minutes"] = rule.deadline_minutes
            if rule.priority and priority_named(rule.priority) < priority_named(route.priority):
                changes["priority"] = rule.priority
            if rule.risk and risk_named(rule.risk) < risk_named(route.risk):
                changes["risk"] = rule.risk
            route = route.model_copy(update=changes)
        return route


def scrutiny_for(terms: Terms, proposal: Proposal, findings: Findings, scores: Mapping[str, int]) -> Scrutiny:
    """The rules that match these scores. A doubt about another fact counts as a match. A missing score does not."""
    matching = {}
    for number, rule in enumerate(terms.rules, 1):
        tests = [each for each in rule.when if each.fact is Fact.SCORE]
        fits_scores = bool(tests) and all(each.holds_for_scores(scores) for each in tests)
        if fits_scores and rule.without_scores().holds(proposal, findings) is not False:
            matching[number] = rule
    return Scrutiny(matching)
