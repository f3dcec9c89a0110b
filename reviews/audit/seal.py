"""Sealing the log. Any number of processes may try: a lock makes them one sealer."""

from datetime import datetime

from django.db import transaction

from ..core.access import require
from ..core.receipts import Actor, append
from ..domain.errors import Conflict, Invalid
from ..domain.roles import AUDITORS
from ..models import ActorType, Person, ReceiptKind, Unsealed
from .log.copies import copy_head, note_copied
from .log.extend import BATCH, extend, lock_log, sound_head
from .log.notes import Head
from .log.tree import keyring


def has_unsealed() -> bool:
    return Unsealed.objects.exists()


def seal(*, now: datetime) -> Head | None:
    """Seal every receipt committed before this call, and return the head. None while there are no receipts."""
    while True:
        with transaction.atomic(durable=True):
            lock_log()
            keys = keyring()
            before, peaks = sound_head(keys)
            if before and before.key != keys.signer.public:
                change = {"change": "key_rotated", "before": str(before.key), "after": str(keys.signer.public)}
                append(ReceiptKind.ACCESS, "Rotated the log’s signing key", change, by=ActorType.OPERATOR, at=now)
            head = extend(before, peaks, keys, now=now)
        if head is None:
            return before
        copy_head(head, now=now)  # The self-check reports a folder that cannot be written.
        if head.size - (before.size if before else 0) < BATCH:
            return head


def hand_out_head(*, by: Actor, now: datetime) -> Head:
    """Seal the log and return its head for someone to keep. Later packs will prove that they follow from it."""
    if isinstance(by, Person):
        require(by, AUDITORS)
    if (head := seal(now=now)) is None:
        raise Conflict("The log has no receipts yet, and so no tree head.")
    note_copied(head)
    return head


def check_since(since: int | None, head: Head) -> None:
    if since is not None and since > head.size:
        raise Invalid.at(
            "since",
            f"The log holds only {head.size:,} receipts. If you hold a head of size {since:,}, it has been cut short.",
        )
