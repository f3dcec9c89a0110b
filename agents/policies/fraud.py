"""The fraud agent's first policy."""

from reviews.connections.register import FirstPolicy
from reviews.domain.checklists import Check
from reviews.rules.valuation import AmountSource

from .rules import rule

CHECKLISTS: dict[str, tuple[Check, ...]] = {}

FIRST_POLICIES = {
    "fraud": FirstPolicy(
        checklist="Fraud alerts",
        checks=(
            Check(id="hand_overs", text="I have read the alert and the hand-overs, and the records bear them out"),
            Check(id="customer", text="The decision is for the customer in the records"),
            Check(id="decision", text="The decision follows from the records, and its reason says why"),
        ),
        reasons=("Needs more investigation", "Customer must be contacted first", "Already dealt with"),
        deadline_minutes=480,
        rules=(rule("freeze_or_release", ".decision is freeze", deadline_minutes=240),),
    )
}

AMOUNTS: dict[str, tuple[AmountSource, ...]] = {}
