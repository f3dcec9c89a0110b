"""What a review needs in order to be released, and what each decision does to that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from ..domain.amounts import format_money
from ..domain.checklists import Check, with_checks
from ..domain.decisions import Submission
from ..domain.proposals import DecisionType, Money, Proposal
from ..domain.routes import Route
from ..domain.snapshots import PendingChange, Routing, Snapshot
from ..domain.values import same
from ..rules.judging import Ruling

Ceilings = Mapping[str, Decimal]
"""A person's limit in each currency. In any other they can approve nothing."""
UNDECLARED = (
    "It has a number that may be money, and this team sets limits. That is beyond everyone’s limit until an admin "
    "says which argument is the amount, or that none is. The admins have been asked."
)


def offered(proposal: Proposal, route: Route, bar: str) -> tuple[DecisionType, ...]:
    """What both the agent and the policy allow. A question that the policy leaves no answer to keeps its own."""
    if bar:
        return (DecisionType.REJECT,)
    if not set(proposal.own_decisions) & set(route.allowed):
        return proposal.allowed
    return tuple(kind for kind in proposal.allowed if kind in route.allowed)


def routing_of(asked: Proposal, ruling: Ruling, *, can_say_no: bool) -> Routing:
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
    )


def beyond_limit(amount: Money | None, *, fault: str = "", ceilings: Ceilings | None, name: str) -> str:
    """Why this person may not release this amount, or "". `ceilings` is None in a team that sets no limits."""
    if ceilings is None or not (amount or fault):
        return ""
    if amount is None:
        return f"{fault} It cannot be checked against a limit."
    if amount.currency not in ceilings:
        return f"{name} has no limit in {amount.currency}, and this team sets limits."
    if abs(amount.value) > ceilings[amount.currency]:
        limit = format_money(ceilings[amount.currency], amount.currency)
        return f"{format_money(amount.value.normalize(), amount.currency)} is over {name}’s limit of {limit}."
    return ""


def joins_count(submission: Submission, current: Snapshot) -> bool:
    """Whether it is for the very thing that earlier approvals were for."""
    standing = current.standing
    if standing and standing.type is DecisionType.RESPOND:
        return submission.type is DecisionType.RESPOND and same(submission.response, standing.response)
    return submission.type is DecisionType.APPROVE


def only_lowers_amount(before: Proposal, after: Proposal) -> bool:
    if not (before.action and after.action and before.amount and after.amount):
        return False
    changed = [key for key, item in after.action.args.items() if not same(item, before.action.args.get(key))]
    is_lower = before.amount.currency == after.amount.currency and 0 < after.amount.value < before.amount.value
    return is_lower and len(changed) == 1


@dataclass(frozen=True)
class Edit:
    """An edited proposal, as the policy sees it."""

    proposal: Proposal
    ruling: Ruling
    checks: Sequence[Check]
    undeclared: str
    """The key of its action, if it has an undeclared number before or after the edit."""


def amended(current: Snapshot, submission: Submission, by: str, edit: Edit | None) -> Snapshot:
    """What the next approver is shown, once this decision has started the count again."""
    if submission.type is DecisionType.APPROVE:  # It sets a response aside, and any edit still stands.
        return current.model_copy(update={"standing": None})
    standing = PendingChange(type=submission.type, by=by, message=submission.message, response=submission.response)
    if edit is None:
        return current.model_copy(update={"standing": standing})
    route = current.routing.route.at_least(edit.ruling.route)
    # Whatever the agent allows, agreeing with an edit is delivered as that edit.
    allowed = tuple(kind for kind in DecisionType if kind == "approve" or kind in offered(edit.proposal, route, ""))
    return current.model_copy(
        update={
            "standing": standing,
            "edit_message": submission.message,
            "proposal": edit.proposal.model_copy(update={"allowed": allowed}),
            "routing": current.routing.model_copy(update={"route": route}),
            "checklist": with_checks(current.checklist, edit.checks),
        }
    )


def to_deliver(submission: Submission, current: Snapshot) -> Submission:
    """Approving someone's edit sends the edit."""
    if submission.type is not DecisionType.APPROVE or current.edit_message is None:
        return submission
    assert current.proposal.action is not None
    edit = {"type": DecisionType.EDIT, "args": current.proposal.action.args, "message": current.edit_message}
    return submission.model_copy(update=edit)
