"""Whether a stored receipt is still what was sealed."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any
from uuid import UUID

from django.db.models import F, QuerySet

from ...core.receipt_facts import columns_in
from ...core.receipt_format import Status, commitment, id_text, receipt_hash
from ...models import Receipt, ReceiptKind
from .tree import hash_at

ErasedBy = Callable[[UUID], frozenset[str]]


@dataclass(frozen=True)
class Integrity:
    status: Status
    cause: str = ""


def examined(rows: QuerySet[Receipt]) -> QuerySet[Receipt]:
    """Join all that `integrity_of` reads, in one statement, so that an erasure is seen whole or not at all."""
    joined: Any = rows.select_related("details", "leaf", "erased").annotate(parent_hashes=F("parent__leaf__hashes"))
    return joined  # type: ignore[no-any-return]


def erasures() -> ErasedBy:
    """A cached function from an erasure receipt to the ids that it names: none, unless it is sound itself."""

    @lru_cache(maxsize=64)
    def names(erasure_id: UUID) -> frozenset[str]:
        erasure = examined(Receipt.objects.filter(pk=erasure_id, kind=ReceiptKind.ERASURE)).first()
        if erasure is None or integrity_of(erasure, lambda _: frozenset()).status is not Status.VERIFIED:
            return frozenset()
        return frozenset((erasure.content or {}).get("receipts", ()))

    return names


def integrity_of(receipt: Receipt, erased_by: ErasedBy) -> Integrity:
    """Check a receipt against its details and its leaf, if it has one. The caller ties that leaf to a signed head."""
    raw = bytes(receipt.body)
    leaf = getattr(receipt, "leaf", None)
    details = getattr(receipt, "details", None)
    if leaf and receipt_hash(raw) != hash_at(bytes(leaf.hashes), 0):
        return Integrity(Status.ALTERED, "its bytes are not those that were sealed at its leaf")
    try:
        body = json.loads(raw)
        if details and commitment(bytes(details.salt), bytes(details.body)) != body["commitment"]:
            return Integrity(Status.ALTERED, "its details are not those that it commits to")
        changed = _changed_columns(receipt, body)
    except (ValueError, LookupError, TypeError, ArithmeticError):
        return Integrity(Status.ALTERED, "its bytes are not a receipt")
    if changed:
        return Integrity(Status.ALTERED, f"its searchable columns disagree with it: {', '.join(changed)}")
    if details:
        return Integrity(Status.VERIFIED)
    if (erased := getattr(receipt, "erased", None)) and str(receipt.pk) in erased_by(erased.by_id):
        return Integrity(Status.ERASED)
    return Integrity(Status.MISSING, "its details are gone, and no erasure receipt names it")


def _changed_columns(receipt: Receipt, body: dict[str, Any]) -> list[str]:
    pairs: dict[str, tuple[object, object]] = {
        "id": (str(receipt.pk), body["id"]),
        "kind": (receipt.kind, body["kind"]),
        "at": (receipt.at, datetime.fromisoformat(body["at"])),
        "actor": ({"type": receipt.actor_type, "id": id_text(receipt.actor_id)}, body["actor"]),
        "agent": (id_text(receipt.agent_id), body["agent"]),
        "thread": (id_text(receipt.thread_id), body["thread"]),
        "review": (id_text(receipt.review_id), body["review"]),
        "policy": (receipt.policy, body["policy"]),
        "result": (receipt.result or None, body["result"]),
    }
    if leaf := getattr(receipt, "leaf", None):
        parent = vars(receipt)["parent_hashes"]
        pairs["parent"] = (parent and hash_at(bytes(parent), 0).hex(), body["parent"])
        pairs["sequence"] = (receipt.sequence, leaf.sequence)
    if (content := receipt.content) is not None:
        pairs |= {name: (getattr(receipt.details, name), value) for name, value in columns_in(content).items()}
    return [name for name, (stored, sealed) in pairs.items() if stored != sealed]
