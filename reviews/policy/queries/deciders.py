"""Warnings of a policy that sends reviews where too few people may decide them."""

from collections import defaultdict
from uuid import UUID

from ...domain.roles import DECIDERS
from ...domain.routes import Verdict
from ...models import Policy, Team


def staffing_warnings(policy: Policy) -> list[str]:
    terms = policy.terms
    routes = [rule.route(terms.otherwise) for _, rule in terms.in_order if rule.then is Verdict.REVIEW]
    # A rule that reads a score adds its approvals in whichever team has the review.
    for_scores = max((rule.approvals or 1 for rule in terms.rules if rule.reads_scores), default=1)
    needed: dict[UUID, int] = defaultdict(int)
    for route in (*routes, terms.otherwise):
        needed[UUID(route.team)] = max(needed[UUID(route.team)], route.approvals, for_scores)
    warnings = (_warning(team, needed[team.pk]) for team in Team.objects.filter(pk__in=needed))
    return [text for text in warnings if text]


def _warning(team: Team, approvals: int) -> str:
    deciders = team.members.filter(is_active=True, role__in=DECIDERS)
    count = deciders.count()
    if not count:
        return f"Nobody in {team} may decide: it has no active reviewer or manager."
    if count < approvals:
        return f"Some reviews need {approvals} approvals in {team}, where only {count} may decide."
    if team.limits.exists() and (able := deciders.filter(pk__in=team.limits.values("person")).count()) < approvals:
        who = f"only {able} of the {approvals} people needed" if able else "nobody who may decide"
        return f"{team} sets limits, and {who} has one, so some amounts could not be approved."
    return ""
