"""What an agent says that it did: the entries that it appends to its `receipts` state."""

from typing import Literal

from pydantic import Field

from .proposals import Action, Frozen
from .values import Json, JsonObject

UNAPPROVED = ("A report matches no approval", "bad")

OutcomeStatus = Literal["verified", "mismatch", "unknown", "not_done", "reconciled", "ran", "error"]
"""`reconciled` is a person's finding, and `ran` and `error` the agent's word. The others say what a readback showed."""


class Report(Frozen):
    merehaven: Literal[1] = 1
    kind: Literal["effect", "outcome"]
    decision: str
    """The id of the decision that the agent acted under."""
    summary: str
    action: Action | None = None
    """For an effect: exactly what was done."""
    idempotency_key: str = ""
    status: OutcomeStatus | None = None
    """For an outcome: what reading back showed."""
    data: JsonObject = Field(default_factory=dict)


def reported_in(values: Json) -> list[JsonObject]:
    """The entries meant for us. A graph may use a `receipts` key for something else altogether."""
    entries = values.get("receipts") if isinstance(values, dict) else None
    if not isinstance(entries, list):
        return []
    return [entry for entry in entries if isinstance(entry, dict) and "merehaven" in entry]
