"""Adding a pause's node and pending tool calls to its proposal, since an amount could be in them."""

from collections.abc import Sequence

from ..dialects.pending_calls import TOOL_CALLS
from ..domain.messages import Message, conversation_in
from ..domain.proposals import Evidence, Proposal
from ..domain.values import JsonObject
from .numbers import numbers_of
from .valuation import PENDING_CALLS

_BARE_QUESTIONS = ("free_form", "typed")
_BRANCH_MESSAGES = "This branch’s own messages"


def with_node(proposal: Proposal, *, dialect: str, node: str) -> Proposal:
    """Add its node to a bare question. The snapshots of earlier releases lack it."""
    if proposal.node or dialect not in _BARE_QUESTIONS:
        return proposal
    return proposal.model_copy(update={"node": node})


def with_pending_calls(proposal: Proposal, conversation: Sequence[Message]) -> Proposal:
    """Add the tool calls that a breakpoint holds back to its evidence, if they have numbers."""
    is_breakpoint = bool(proposal.then) and proposal.signals is None
    evidence = {piece.title: piece.data for piece in proposal.evidence}
    if not is_breakpoint or PENDING_CALLS in evidence:
        return proposal
    messages = conversation_in({"messages": evidence.get(_BRANCH_MESSAGES)}) or conversation
    calls = [_marked_if_unread(call) for call in messages[-1].tool_calls] if messages else []
    is_shown_already = proposal.action is not None and proposal.action.args.get(TOOL_CALLS) == calls
    if is_shown_already or not numbers_of(calls):
        return proposal
    return proposal.model_copy(update={"evidence": (*proposal.evidence, Evidence(title=PENDING_CALLS, data=calls))})


def _marked_if_unread(call: JsonObject) -> JsonObject:
    """Give a call a number if its arguments were cut to text, since they could have held one."""
    return call | {"characters": len(call["args"])} if isinstance(call["args"], str) else call
