"""What a review needs in order to be released, and what each decision does to that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from ..domain.checklists import Check, with_checks
from ..domain.decisions import Submission
from ..domain.proposals import DecisionType, Proposal
from ..domain.routes import Route
from ..domain.snapshots import Mark, PendingChange, Snapshot
from ..domain.values import same
from ..rules.judging import Ruling

Ceilings = Mapping[str, Decimal]
"""A person's limit in each currency. In any other they can approve nothing."""


def offered(proposal: Proposal, route: Route, bar: str) -> tuple[DecisionType, ...]:
    """The decisions that both the agent and the policy allow. If none of the agent's own is left, it keeps them all."""
    if bar:
        return (DecisionType.REJECT,)
    if not set(proposal.own_decisions) & set(route.allowed):
        return proposal.allowed
    return tuple(kind for kind in proposal.allowed if kind in route.allowed)


def joins_count(submission: Submission, current: Snapshot) -> bool:
    """Whether the submission agrees to the very thing that earlier approvals were for."""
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
    marks: Sequence[Mark]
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
            "marks": tuple(edit.marks),
            "routing": current.routing.model_copy(update={"route": route}),
            "checklist": with_checks(current.checklist, edit.checks),
        }
    )


def to_deliver(submission: Submission, current: Snapshot) -> Submission:
    """The submission to send to the agent. Approving someone's edit sends the edit."""
    if submission.type is not DecisionType.APPROVE or current.edit_message is None:
        return submission
    assert current.proposal.action is not None
    edit = {"type": DecisionType.EDIT, "args": current.proposal.action.args, "message": current.edit_message}
    return submission.model_copy(update=edit)
