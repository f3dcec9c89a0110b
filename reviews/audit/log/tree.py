"""Reading roots and proofs out of the stored tree."""

from collections.abc import Collection, Iterable, Iterator, Mapping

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


def peaks_of(spans: Iterable[Span], at_hand: Mapping[int, bytes] | None = None) -> Iterator[tuple[Span, list[bytes]]]:
    """Each span with the hashes of its perfect subtrees. One query reads the leaves whose hashes are not `at_hand`."""
    wanted = {span: tuple(merkle.places(span)) for span in set(spans)}
    stored = dict(at_hand or {})
    absent = {index for found in wanted.values() for index, _ in found if index not in stored}
    for index, hashes in Leaf.objects.filter(index__in=absent).values_list("index", "hashes"):
        stored[index] = bytes(hashes)
    for span, found in wanted.items():
        yield span, [hash_at(stored.get(index, b""), level) for index, level in found]


def inclusion_proofs(leaves: Mapping[int, bytes], size: int) -> dict[int, list[bytes]]:
    """Prove leaves, given the hashes stored with each. From the root down, so what they share is worked out once."""
    levels = []
    nodes = set(leaves)
    for level in range(merkle.height(size)):
        levels.append({node: merkle.sibling_span(node, level, size) for node in nodes})
        nodes = {node // 2 for node in nodes}
    spans = [span for siblings in levels for span in siblings.values() if span]
    hashes = {span: merkle.fold(peaks) for span, peaks in peaks_of(spans, at_hand=leaves)}
    proofs: dict[int, list[bytes]] = {root: [] for root in nodes}
    for siblings in reversed(levels):
        above = proofs
        proofs = {}
        for node, span in siblings.items():
            proofs[node] = [hashes[span], *above[node // 2]] if span else above[node // 2]
    return proofs


def consistency_proofs(earlier_sizes: Collection[int], size: int) -> dict[int, list[bytes]]:
    wanted = {earlier: merkle.consistency_spans(earlier, size) for earlier in earlier_sizes}
    every = [span for spans in wanted.values() for span in spans]
    hashes = {span: merkle.fold(peaks) for span, peaks in peaks_of(every)}
    return {earlier: [hashes[span] for span in spans] for earlier, spans in wanted.items()}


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
