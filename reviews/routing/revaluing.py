"""What an open review becomes when a later version of its policy declares its amount. It never gets easier."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from ..domain.checklists import Check, with_checks
from ..domain.proposals import DecisionType, Proposal
from ..domain.routes import Route, Verdict
from ..domain.snapshots import Snapshot
from ..models import Review
from ..rules.findings import Findings
from ..rules.judging import Ruling, judge
from ..rules.terms import Terms
from .approvals import offered


def judge_by_all(versions: Sequence[Terms], proposal: Proposal, findings: Findings, *, has_requester: bool) -> Ruling:
    """The strictest ruling of any of these policy versions on a valued proposal. In a tie, the last names the team."""
    rulings = [judge(terms, proposal, findings, has_requester=has_requester) for terms in reversed(versions)]
    denials = [f"Policy denies it at this amount: {each.sentence}." for each in rulings if each.verdict is Verdict.DENY]
    bars = [*denials, *(each.bar for each in rulings if each.bar)]
    route = reduce(Route.at_least, (each.route for each in rulings))
    return replace(rulings[0], route=route, bar=bars[0] if bars else "")


def revalued(current: Snapshot, proposal: Proposal, ruling: Ruling, *, checks: Sequence[Check]) -> Snapshot:
    """What approvers are shown from now on. `proposal` has been valued again, and offers what its agent does."""
    route = ruling.route.at_least(current.routing.route)
    allowed = offered(proposal, route, ruling.bar)
    if current.edit_message is not None and not ruling.bar:  # Agreeing with an edit is delivered as that edit.
        allowed = tuple(kind for kind in DecisionType if kind is DecisionType.APPROVE or kind in allowed)
    cause = f"Its amount was declared after it had opened. {ruling.cause}".strip()
    if ruling.sentence and ruling.verdict is Verdict.REVIEW and not ruling.cause:
        cause += f" Policy says: {ruling.sentence}."
    return current.model_copy(
        update={
            "proposal": proposal.model_copy(update={"allowed": allowed}),
            "routing": current.routing.model_copy(update={"route": route, "bar": ruling.bar, "cause": cause}),
            "checklist": with_checks(current.checklist, checks),
        }
    )


def follow_ratings(review: Review, before: Snapshot) -> None:
    """Give a review the risk and priority of its stricter route. The caller saves it."""
    after = review.current
    review.risk = after.risk
    if after.priority != before.priority:  # Otherwise a manager's choice stands.
        review.priority = min(review.priority, after.priority)
