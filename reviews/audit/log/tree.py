"""Reading roots and proofs out of the stored tree."""

from collections.abc import Collection, Iterable, Mapping

from django.conf import settings

from ...domain.errors import Conflict
from ...models import Leaf, TreeHead
from . import merkle
from .merkle import HASH_BYTES, Span
from .notes import BadNote, Head, Keyring

LOST = bytes(HASH_BYTES)
"""Stands for a hash that is no longer stored, so that whatever rests on it fails to verify."""


class LogDamaged(Conflict):
    """The stored tree is not the one that was signed."""


def keyring() -> Keyring:
    loaded: Keyring = settings.MEREHAVEN_KEYS.load()
    return loaded


def hash_at(stored: bytes, level: int) -> bytes:
    return stored[level * HASH_BYTES : (level + 1) * HASH_BYTES] or LOST


def peaks_of(spans: Iterable[Span]) -> dict[Span, list[bytes]]:
    """The hashes of each span's perfect subtrees, read in one query."""
    wanted = {span: list(merkle.places(span)) for span in set(spans)}
    rows = Leaf.objects.filter(index__in={index for found in wanted.values() for index, _ in found})
    stored = {index: bytes(hashes) for index, hashes in rows.values_list("index", "hashes")}
    return {span: [hash_at(stored.get(index, b""), level) for index, level in found] for span, found in wanted.items()}


def _proofs(wanted: Mapping[int, list[Span]]) -> dict[int, list[bytes]]:
    peaks = peaks_of(span for spans in wanted.values() for span in spans)
    hashes = {span: merkle.fold(found) for span, found in peaks.items()}
    return {number: [hashes[span] for span in spans] for number, spans in wanted.items()}


def inclusion_proofs(indexes: Collection[int], size: int) -> dict[int, list[bytes]]:
    return _proofs({index: merkle.inclusion_spans(index, size) for index in indexes})


def consistency_proofs(earlier_sizes: Collection[int], size: int) -> dict[int, list[bytes]]:
    return _proofs({earlier: merkle.consistency_spans(earlier, size) for earlier in earlier_sizes})


def open_head(stored: TreeHead, keys: Keyring) -> Head:
    try:
        head = Head.open(stored.note, keys.public)
    except BadNote as fault:
        raise LogDamaged(f"The tree head of size {stored.size} {fault}.") from None
    if head.size != stored.size:
        raise LogDamaged(f"The tree head of size {stored.size} was signed for size {head.size}.")
    return head


def latest_head(keys: Keyring) -> Head | None:
    stored = TreeHead.objects.order_by("size").last()
    return open_head(stored, keys) if stored else None
