"""Blind review: what is shown before the proposal, and whether a view formed on it agrees with the agent."""

from decimal import Decimal
from enum import StrEnum

from ..domain.proposals import Money, Proposal
from ..domain.snapshots import Snapshot, blank_snapshot

TITLE = "Blind review"


class View(StrEnum):
    GRANT = "grant"
    REFUSE = "refuse"
    UNSURE = "unsure"


def veiled(snapshot: Snapshot) -> Snapshot:
    """Built up from nothing, so that a field which is added to a proposal stays hidden."""
    evidence = tuple(piece for piece in snapshot.proposal.evidence if piece.kind in ("record", "cited"))
    conversation = tuple(message for message in snapshot.conversation if message.type in ("human", "tool"))
    proposal = Proposal.model_construct(title=TITLE, allowed=(), evidence=evidence)
    return blank_snapshot(TITLE).model_copy(update={"proposal": proposal, "conversation": conversation})


def can_be_blind(snapshot: Snapshot) -> bool:
    """There must be an action to hide, and a request to form a view of."""
    is_action = snapshot.proposal.action is not None and not snapshot.proposal.reconciles
    return is_action and any(message.type == "human" for message in snapshot.conversation)


def agrees(view: View, amount: Decimal | None, proposed: Money | None) -> bool | None:
    """None for someone who could not tell."""
    if view is View.UNSURE:
        return None
    return view is View.GRANT and (amount is None or proposed is None or amount == proposed.value)
