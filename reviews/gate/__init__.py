"""What a graph imports to ask for a review, act on it and report what it did. Free of Django.

    answer = gate.ask("Refund a duplicate charge", action=gate.Action(name="refund", args={...}))

The node that asks runs again from its first line on every resume, so it must have no side effect.
"""

from ..domain.masking import mask_text
from ..domain.proposals import Action, DecisionType, Evidence, Flag, Money, RiskName
from .acting import Acting, Attempt, Declined, add_effect
from .asking import Answer, NotApproved, amount_field, ask, document_field, matching
from .reporting import effect, outcome
from .results import Result

__all__ = [
    "Acting",
    "Action",
    "Answer",
    "Attempt",
    "DecisionType",
    "Declined",
    "Evidence",
    "Flag",
    "Money",
    "NotApproved",
    "Result",
    "RiskName",
    "add_effect",
    "amount_field",
    "ask",
    "document_field",
    "effect",
    "mask_text",
    "matching",
    "outcome",
]
