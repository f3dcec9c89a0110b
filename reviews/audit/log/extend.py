"""Giving leaves to the receipts that have none, and signing the tree that results."""

from datetime import datetime

from django.db import connection

from ...core.receipt_format import receipt_hash
from ...models import Leaf, TreeHead, Unsealed
from . import merkle
from .copies import LATEST, read_copies, require_follows
from .notes import Head, Keyring
from .tree import LogDamaged, latest_head, peaks_of

BATCH = 2000
_LOCK = 0x4D45_4C4F


def lock_log() -> None:
    """Take the sealer's lock until the transaction ends. Writers of receipts never take it."""
    assert connection.in_atomic_block
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK])


def sound_head(keys: Keyring) -> tuple[Head | None, list[bytes]]:
    """Check and return the locked log's latest head and peaks, so that a changed tree is never signed."""
    copies = read_copies(LATEST)
    head = latest_head(keys)
    size = head.size if head else 0
    peaks = dict(peaks_of([(0, size)]))[0, size]
    if head and merkle.fold(peaks) != head.root:
        raise LogDamaged(f"The stored tree no longer has the root that was signed at size {size}.")
    if Leaf.objects.filter(index__gte=size).exists():
        raise LogDamaged(f"The leaves from {size} on are under no tree head.")
    for file, note in copies.items():
        require_follows(head, file, note, keys)
    return head, peaks


def extend(head: Head | None, peaks: list[bytes], keys: Keyring, *, now: datetime) -> Head | None:
    """Seal a batch of the locked log. Returns the new head, or None if no receipt was waiting."""
    columns = ("pk", "receipt__leaf", "receipt", "receipt__sequence", "receipt__body")
    rows = list(Unsealed.objects.order_by("pk").values_list(*columns)[:BATCH])
    # Even one that has a leaf already: left there, it would keep its receipt out of packs.
    Unsealed.objects.filter(pk__in=[row[0] for row in rows]).delete()
    leaves = []
    fresh = (row[2:] for row in rows if row[1] is None)
    for index, (receipt_id, sequence, body) in enumerate(fresh, head.size if head else 0):
        hashes = b"".join(merkle.grow(peaks, index, receipt_hash(bytes(body))))
        leaves.append(Leaf(index=index, receipt_id=receipt_id, sequence=sequence, hashes=hashes))
    if not leaves:
        return None
    Leaf.objects.bulk_create(leaves)
    signed = Head.sign(leaves[-1].index + 1, merkle.fold(peaks), keys.signer)
    TreeHead.objects.create(size=signed.size, note=signed.note, key=str(signed.key), signed_at=now)
    return signed
