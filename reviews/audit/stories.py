"""Receipts as people read them, on a page or in a pack. What is told comes from the receipts, not from other tables."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.db.models import Q, QuerySet
from django.utils import timezone

from ..core.changes import ValueChange, edit_changes
from ..core.receipt_format import Status, receipt_hash
from ..domain.reports import UNAPPROVED
from ..domain.snapshots import Snapshot
from ..domain.values import JsonObject, same
from ..models import Receipt, ReceiptKind, Review, Stage
from .log.integrity import Integrity, erasures, integrity_of
from .log.notes import Head
from .log.proofs import is_included
from .log.stored import StoredReceipt, with_stored
from .log.tree import inclusion_proofs
from .searches import OUTCOMES, UNREPORTED

_TOLD_ELSEWHERE = ("summary", "about", "decision", "reported_by", "matches_approval")
_PARTS_OF_A_DECISION = ("shown", "type", "checklist", "args", "authority")


def shown_in(receipt: Receipt) -> Snapshot | None:
    """What the decider had before them. The review's copy, if it is the same, still has the agent's order."""
    shown = (receipt.content or {}).get("shown")
    review = receipt.review
    with suppress(ValueError):
        return Snapshot.model_validate(review.frozen if review and same(review.frozen, shown) else shown)
    return None


@dataclass
class CheckedReceipt:
    receipt: Receipt
    integrity: Integrity
    leaf: int | None
    """None until a head vouches for it."""
    proof: list[bytes]

    @property
    def hash(self) -> str:
        return receipt_hash(bytes(self.receipt.body)).hex()

    @property
    def content(self) -> JsonObject:
        return self.receipt.content or {}

    @cached_property
    def shown(self) -> Snapshot | None:
        return shown_in(self.receipt)

    @property
    def checks(self) -> list[tuple[str, str]]:
        answers = self.content.get("checklist")
        if not (self.shown and isinstance(answers, dict) and self.receipt.actor_id):
            return []
        return [(check.text, answers.get(check.id, "")) for check in self.shown.checklist]

    @property
    def edits(self) -> list[ValueChange]:
        args = self.content.get("args")
        return edit_changes(self.shown.proposal, args) if self.shown and isinstance(args, dict) else []

    @property
    def moments(self) -> dict[str, datetime]:
        """The times in the details, such as when the review was claimed."""
        found = {}
        for key, item in self.content.items():
            with suppress(TypeError, ValueError, OverflowError):
                if key.endswith("_at") and (moment := datetime.fromisoformat(item)).tzinfo:
                    found[key] = timezone.localtime(moment)
        return found

    @property
    def fields(self) -> JsonObject:
        """Whatever else the details hold, of any kind of receipt."""
        told = {*_TOLD_ELSEWHERE, *self.moments, *(_PARTS_OF_A_DECISION if self.shown else ())}
        return {key: item for key, item in self.content.items() if key not in told and item not in ("", None, {}, [])}


def entries_of(rows: QuerySet[Receipt], head: Head | None, *, limit: int | None = None) -> list[CheckedReceipt]:
    """The receipts in the log's order, each checked against the head."""
    rows = with_stored(rows).select_related("details", "leaf", "erased", "actor", "agent", "review", "unsealed")
    rows = rows.defer("review__search")
    receipts = list(rows.order_by("leaf__index", "sequence")[:limit])
    size = head.size if head else 0
    erased_by = erasures()
    leaves = {row.pk: row.leaf.index for row in receipts if hasattr(row, "leaf") and 0 <= row.leaf.index < size}
    hashes = {row.leaf.index: bytes(row.leaf.hashes) for row in receipts if row.pk in leaves}
    proofs = inclusion_proofs(hashes, size)
    entries = []
    for receipt in receipts:
        integrity = integrity_of(StoredReceipt.of(receipt), erased_by)
        leaf = leaves.get(receipt.pk)
        proof = [] if leaf is None else proofs[leaf]
        if not ((hasattr(receipt, "leaf") and receipt.leaf.index >= 0) or hasattr(receipt, "unsealed")):
            integrity = Integrity(Status.MISSING, "it is not in the log")
        elif head and leaf is not None and not (integrity.cause or _is_under(head, receipt, leaf, proof)):
            integrity = Integrity(Status.ALTERED, "it is not what the tree head vouches for at its leaf")
        entries.append(CheckedReceipt(receipt, integrity, leaf, proof))
    return entries


def _is_under(head: Head, receipt: Receipt, leaf: int, proof: list[bytes]) -> bool:
    return is_included(receipt_hash(bytes(receipt.body)), leaf, proof, size=head.size, root=head.root)


@dataclass
class Story:
    """One review, from the proposal to the outcome."""

    review: Review
    entries: Sequence[CheckedReceipt]

    @cached_property
    def first_decision(self) -> CheckedReceipt | None:
        return next((entry for entry in self.entries if entry.shown), None)

    @property
    def shown(self) -> Snapshot | None:
        """The snapshot in the first decision's receipt or, until there is one, the review's. None after erasure."""
        if self.first_decision:
            return self.first_decision.shown
        return self.review.snapshot if self.review.frozen else None

    @property
    def policy(self) -> int | None:
        """The version in its latest receipt, since a later version may have been applied to it."""
        own = (entry.receipt.policy for entry in reversed(self.entries) if entry.receipt.review_id == self.review.pk)
        return next(own, self.review.policy.number)

    @property
    def ending(self) -> tuple[str, str]:
        """How the review ended, as a label and its tone."""
        if any(entry.integrity.cause for entry in self.entries):
            return "Receipts altered or missing", "bad"
        if any(entry.receipt.review_id and entry.content.get("matches_approval") is False for entry in self.entries):
            return UNAPPROVED
        if self.review.is_probe:
            return "A probe, which reached no agent", "plain"
        last = {entry.receipt.kind: entry.receipt for entry in self.entries if entry.receipt.review_id}
        decision = last.get(ReceiptKind.DECISION)
        delivery = last.get(ReceiptKind.DELIVERY)
        for receipt in (last.get(ReceiptKind.OUTCOME), delivery):
            if receipt and receipt.result in OUTCOMES:
                return OUTCOMES[receipt.result]
        if delivery and decision and (decision.content or {}).get("stage") == Stage.SHADOW:
            return "Recorded, and the agent was told no", "info"
        if delivery:
            return OUTCOMES[UNREPORTED] if decision and decision.result in ("approve", "edit") else ("Delivered", "ok")
        if ReceiptKind.WITHDRAWAL in last:
            return "Withdrawn", "plain"
        return ("Not delivered", "info") if decision else ("Undecided", "plain")


def story_of(review: Review, rows: QuerySet[Receipt], head: Head | None) -> Story:
    """The review's story, from those of `rows` that are about it or about its thread as a whole."""
    wanted = Q(review=review) | Q(review=None, thread=review.pause.thread_id) if review.pause else Q(review=review)
    return Story(review, entries_of(rows.filter(wanted), head))
