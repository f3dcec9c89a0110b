"""Whether a stored receipt is still what was sealed."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any

from pydantic_core import from_json

from ...core.receipt_facts import columns_in
from ...core.receipt_format import Status, commitment, receipt_hash
from ...models import Receipt, ReceiptKind
from .stored import StoredReceipt, read
from .tree import hash_at

ErasedBy = Callable[[str], frozenset[str]]


@dataclass(frozen=True)
class Integrity:
    status: Status
    cause: str = ""


def erasures() -> ErasedBy:
    """A cached function from an erasure receipt to the ids that it names: none, unless it is sound itself."""

    @lru_cache(maxsize=64)
    def names(erasure_id: str) -> frozenset[str]:
        for erasure in read(Receipt.objects.filter(pk=erasure_id, kind=ReceiptKind.ERASURE)):
            if integrity_of(erasure, lambda _: frozenset()).status is Status.VERIFIED:
                return frozenset(erasure.content().get("receipts", ()))
        return frozenset()

    return names


def integrity_of(receipt: StoredReceipt, erased_by: ErasedBy) -> Integrity:
    """Check a receipt against its details and its leaf, if it has one. The caller ties that leaf to a signed head."""
    details = receipt.details
    if receipt.leaf_hashes is not None and receipt_hash(receipt.body) != hash_at(receipt.leaf_hashes, 0):
        return Integrity(Status.ALTERED, "its bytes are not those that were sealed at its leaf")
    try:
        body = from_json(receipt.body)
        if details is not None and commitment(receipt.salt or b"", details) != body["commitment"]:
            return Integrity(Status.ALTERED, "its details are not those that it commits to")
        changed = _changed_columns(receipt, body)
    except (ValueError, LookupError, TypeError, ArithmeticError):
        return Integrity(Status.ALTERED, "its bytes are not a receipt")
    if changed:
        return Integrity(Status.ALTERED, f"its searchable columns disagree with it: {', '.join(changed)}")
    if details is not None:
        return Integrity(Status.VERIFIED)
    if receipt.erasure_id and receipt.id in erased_by(receipt.erasure_id):
        return Integrity(Status.ERASED)
    return Integrity(Status.MISSING, "its details are gone, and no erasure receipt names it")


def _changed_columns(receipt: StoredReceipt, body: dict[str, Any]) -> list[str]:
    pairs: dict[str, tuple[object, object]] = {
        "id": (receipt.id, body["id"]),
        "kind": (receipt.kind, body["kind"]),
        "at": (receipt.at, datetime.fromisoformat(body["at"])),
        "actor": ({"type": receipt.actor_type, "id": receipt.actor_id}, body["actor"]),
        "agent": (receipt.agent_id, body["agent"]),
        "thread": (receipt.thread_id, body["thread"]),
        "review": (receipt.review_id, body["review"]),
        "policy": (receipt.policy, body["policy"]),
        "result": (receipt.result or None, body["result"]),
    }
    if receipt.leaf is not None:
        parent = receipt.parent_hashes
        pairs["parent"] = (parent and hash_at(parent, 0).hex(), body["parent"])
        pairs["sequence"] = (receipt.sequence, receipt.leaf_sequence)
    if receipt.details is not None:
        for name, value in columns_in({"about": receipt.about}).items():
            pairs[name] = (getattr(receipt, name), value)
    return [name for name, (stored, sealed) in pairs.items() if stored != sealed]
