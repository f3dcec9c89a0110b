"""What an auditor asks for: a search of the log, perhaps a sample of it, perhaps as an incident."""

from datetime import datetime
from decimal import Decimal
from uuid import UUID

from ..domain.errors import Invalid
from ..domain.proposals import Frozen
from ..domain.values import JsonObject

MAX_SAMPLE = 1000
MAX_NUMBER = 2**31 - 1

AUTOMATIC = "automatic"
CONTROLS = "controls"
KIND_GROUPS = {AUTOMATIC: "Automatic decisions", CONTROLS: "Changes of control"}

UNREPORTED = "unreported"
OUTCOMES = {
    "verified": ("Verified by readback", "ok"),
    "ran": ("Ran, by the agent’s word", "info"),
    "error": ("An error, by the agent’s word", "bad"),
    "mismatch": ("Readback disagrees", "bad"),
    "unknown": ("Outcome unknown", "bad"),
    "not_done": ("Not carried out", "warn"),
    "reconciled": ("Reconciled by a person", "warn"),
    UNREPORTED: ("Delivered, outcome not reported", "info"),
    "superseded": ("Superseded", "warn"),
    "stale": ("Stale", "warn"),
    "failed": ("Failed, may have acted", "bad"),
}
"""Each with its label and tone."""


class Search(Frozen):
    start: datetime | None = None
    end: datetime | None = None
    """The first moment that is left out."""
    kind: str = ""
    agent: str = ""
    reviewer: str = ""
    decision: str = ""
    outcome: str = ""
    customer: str = ""
    min_amount: Decimal | None = None
    max_amount: Decimal | None = None
    currency: str = ""
    policy: int | None = None
    thread: UUID | None = None
    review: UUID | None = None
    upto: int | None = None
    """Only the log's first so many receipts, so that later ones cannot change a sample."""
    sample: int | None = None
    seed: str = ""

    @property
    def terms(self) -> JsonObject:
        return self.model_dump(mode="json", exclude_defaults=True)

    def check(self) -> None:
        if self.start and self.end and self.start >= self.end:
            raise Invalid.at("end", "The period ends before it starts.")
        if self.min_amount is not None and self.max_amount is not None and self.min_amount > self.max_amount:
            raise Invalid.at("max_amount", "The greatest amount is below the least.")
        if self.sample and not (self.seed and self.upto is not None):
            raise Invalid.at("sample", "A sample needs a “seed” and “upto”, a size of the log, to be drawn again.")
        if self.seed and not self.sample:
            raise Invalid.at("sample", "A seed needs the size of the sample.")


class Incident(Frozen):
    title: str
    note: str = ""

    def check(self, search: Search) -> None:
        needed = {"title": self.title, "agent": search.agent, "start": search.start, "end": search.end}
        if absent := [name for name, value in needed.items() if not value]:
            raise Invalid.at(absent[0], f"An incident needs a title, an agent, a start and an end. Give “{absent[0]}”.")
