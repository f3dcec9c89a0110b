"""A customer's request to the payments agent, and how its reviewers answer."""

import random
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from ..record import Json, Unexpected

CUSTOMERS = [f"CUS-{number:07}" for number in range(9001, 9201)]
OPENING_BALANCE = Decimal(1_000_000)
PAYEE = "Marta Kowalska"

_MOST_TURNS = 12


@dataclass(frozen=True)
class Payment:
    customer: str
    amount: Decimal
    verdict: str
    is_booked: Callable[[str], bool]
    """How someone who reconciles it looks a reference up at the bank."""
    reference: str = field(default_factory=lambda: f"F{secrets.token_hex(5).upper()}")
    agent: str = "payments"

    @classmethod
    def at_random(cls, customer: str, rng: random.Random, is_booked: Callable[[str], bool]) -> "Payment":
        # One in ten is large enough to need two approvals.
        pence = rng.randrange(500_000, 600_000) if rng.random() < 0.1 else rng.randrange(1_000, 90_000)
        verdict = rng.choices(["approve", "edit", "reject"], [7, 2, 1])[0]
        return cls(customer, Decimal(pence).scaleb(-2), verdict, is_booked)

    @property
    def input(self) -> Json:
        return {"customer_id": self.customer, "message": f"Send £{self.amount} to Marta, reference {self.reference}"}

    def answer(self, reviews: Sequence[Json], turn: int) -> tuple[Json, Json]:
        if len(reviews) > 1 or turn >= _MOST_TURNS:
            raise Unexpected(f"After {turn} answers it asks {[review['title'] for review in reviews]}.")
        review = reviews[0]
        if review["action"] is None:
            finding = "It was carried out as approved" if self.is_booked(self.reference) else "It was not carried out"
            return review, {"type": "respond", "value": {"finding": finding, "basis": "The ledger"}}
        if self.verdict == "edit" and turn == 0:
            args = review["action"]["args"] | {"amount": str(self.amount - 1)}
            return review, {"type": "edit", "args": args, "message": "A pound too much."}
        if self.verdict == "reject":
            return review, {"type": "reject", "message": "Not this time.", "reason": review["reasons"][0]}
        return review, {"type": "approve"}
