"""A receipt with its details and its leaf as one flat row, for whatever reads a great many of them.

As models they would be three objects that refer to each other, which cost more to build and free than to check.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from itertools import islice
from typing import Self

from django.db.models import F, Q, QuerySet, TextField
from django.db.models.functions import Cast
from pydantic_core import from_json

from ...domain.values import Json, JsonObject
from ...models import Receipt

BATCH = 1000

# In the order of StoredReceipt's fields.
_COLUMNS: dict[str, F | Cast] = {
    "id": Cast("id", TextField()),
    "body": F("body"),
    "kind": F("kind"),
    "at": F("at"),
    "sequence": F("sequence"),
    "actor_type": F("actor_type"),
    "actor_id": Cast("actor", TextField()),
    "username": F("actor__username"),
    "agent_id": Cast("agent", TextField()),
    "agent_name": F("agent__name"),
    "thread_id": Cast("thread", TextField()),
    "review_id": Cast("review", TextField()),
    "policy": F("policy"),
    "result": F("result"),
    "salt": F("details__salt"),
    "details": F("details__body"),
    "customer": F("details__customer"),
    "amount": F("details__amount"),
    "currency": F("details__currency"),
    "leaf": F("leaf__index"),
    "leaf_sequence": F("leaf__sequence"),
    "leaf_hashes": F("leaf__hashes"),
    "parent_hashes": F("parent__leaf__hashes"),
    "erasure_id": Cast("erased__by", TextField()),
}


@dataclass(slots=True)
class StoredReceipt:
    """Ids are text, as they are in a receipt's bytes and in exports. A joined column is None if its row is absent."""

    id: str
    body: bytes
    kind: str
    at: datetime
    sequence: int
    actor_type: str
    actor_id: str | None
    username: str | None
    agent_id: str | None
    agent_name: str | None
    thread_id: str | None
    review_id: str | None
    policy: int | None
    result: str
    salt: bytes | None
    details: bytes | None
    customer: str | None
    amount: Decimal | None
    currency: str | None
    leaf: int | None
    leaf_sequence: int | None
    leaf_hashes: bytes | None
    parent_hashes: bytes | None
    erasure_id: str | None
    summary: str = field(init=False)
    """The same words as `Receipt.summary`."""
    about: Json = field(init=False)

    def __post_init__(self) -> None:
        # Only these parts are kept: a whole batch of parsed details would keep the garbage collector busy.
        content = self.content()
        self.about = content.get("about", {})
        if self.details is None:
            self.summary = "Details erased" if self.erasure_id else "Details missing"
        else:
            self.summary = str(content.get("summary", "Details unreadable"))

    @classmethod
    def of(cls, receipt: Receipt) -> Self:
        """The flat row of a model that was read through `with_stored`."""
        return cls(*(getattr(receipt, f"stored_{name}") for name in _COLUMNS))

    def content(self) -> JsonObject:
        """Parse the details. Absent or damaged ones read as empty."""
        try:
            return dict(from_json(self.details or b"{}"))
        except (ValueError, TypeError):
            return {}


def read(rows: QuerySet[Receipt]) -> list[StoredReceipt]:
    """Read the receipts in one statement, so that an erasure is seen whole or not at all."""
    return [StoredReceipt(*row) for row in rows.values_list(*_COLUMNS.values())]


def with_stored(rows: QuerySet[Receipt]) -> QuerySet[Receipt]:
    """Add the flat row's columns to models, for a page that must check the very receipts that it shows."""
    return rows.annotate(**{f"stored_{name}": column for name, column in _COLUMNS.items()})


def batches(rows: QuerySet[Receipt]) -> Iterator[list[StoredReceipt]]:
    """Fetch the receipts in order, within a transaction. Only numbers are sorted, and one batch of details is held."""
    sequences = rows.values_list("sequence", flat=True).iterator(chunk_size=5 * BATCH)
    while batch := list(islice(sequences, BATCH)):
        found = {receipt.sequence: receipt for receipt in read(Receipt.objects.filter(_at_least(batch)))}
        yield [found[sequence] for sequence in batch]


def _at_least(sequences: list[int]) -> Q:
    """A filter that finds these receipts. Where they lie close together, a range is quicker than a list."""
    first = min(sequences)
    last = max(sequences)
    return Q(sequence__range=(first, last)) if last - first < 2 * len(sequences) else Q(sequence__in=sequences)
