"""A request to the stock agent, and how its reviewers answer."""

import json
import random
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..record import Json, Unexpected

STOCK_AGENTS = ("stock_batched", "stock_per_call")


@dataclass(frozen=True)
class Invoice:
    verdict: str
    amount: int = 40
    reference: str = field(default_factory=lambda: f"INV{secrets.token_hex(5).upper()}")

    @property
    def args(self) -> Json:
        """The tool's arguments, as the model proposes them."""
        return {"reference": self.reference, "amount": self.amount}


@dataclass(frozen=True)
class Invoices:
    """A script in which the model asks to pay several invoices at once, and they are decided in order."""

    agent: str
    invoices: Sequence[Invoice]

    @classmethod
    def at_random(cls, rng: random.Random) -> "Invoices":
        verdicts = rng.choices(["approve", "edit", "reject"], [5, 2, 3], k=rng.randint(1, 2))
        return cls(rng.choice(STOCK_AGENTS), [Invoice(verdict, rng.randrange(10, 200)) for verdict in verdicts])

    @property
    def input(self) -> Json:
        return {"messages": [json.dumps([invoice.args for invoice in self.invoices])]}

    def answer(self, reviews: Sequence[Json], turn: int) -> tuple[Json, Json]:
        asked = [review["action"] and review["action"]["args"] for review in reviews]
        expected = [invoice.args for invoice in self.invoices[turn:]]
        if len(asked) != len(expected) or any(args not in asked for args in expected):
            raise Unexpected(f"After {turn} answers it asks {asked}, and should ask {expected}.")
        invoice = self.invoices[turn]
        review = reviews[asked.index(invoice.args)]
        if invoice.verdict == "edit":
            args = {**invoice.args, "amount": invoice.amount - 1}
            return review, {"type": "edit", "args": args, "message": "One too many."}
        if invoice.verdict == "reject":
            return review, {"type": "reject", "message": "Not this one."}
        return review, {"type": "approve"}
