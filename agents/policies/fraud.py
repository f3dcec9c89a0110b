"""The fraud agent's first policy."""

from reviews.connections.register import FirstPolicy
from reviews.domain.checklists import Check
from reviews.rules.valuation import AmountSource

CHECKLISTS: dict[str, tuple[Check, ...]] = {}

FIRST_POLICIES = {"fraud": FirstPolicy()}

AMOUNTS: dict[str, tuple[AmountSource, ...]] = {}
