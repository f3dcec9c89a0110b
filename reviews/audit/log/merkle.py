"""Building an RFC 6962 tree from stored subtree hashes. `proofs` checks the results, and shares no code with this.

Each leaf is stored with the hashes of the perfect subtrees that it completes: itself, then one for each trailing
1 bit of its index. So nothing stored ever changes, and any root or proof needs O(log n) leaves.
"""

import hashlib
from collections.abc import Iterator, Sequence

HASH_BYTES = 32

Span = tuple[int, int]
"""The leaves from the first index up to, and without, the second."""


def node_hash(left: bytes, right: bytes) -> bytes:
    return hashlib.sha256(b"\x01" + left + right).digest()


def fold(peaks: Sequence[bytes]) -> bytes:
    """The hash over neighbouring perfect subtrees, the largest first."""
    if not peaks:
        return hashlib.sha256().digest()
    result = peaks[-1]
    for left in reversed(peaks[:-1]):
        result = node_hash(left, result)
    return result


def places(span: Span) -> Iterator[tuple[int, int]]:
    """Where the hashes of a span's perfect subtrees are stored: with which leaf, and at which level."""
    start, end = span
    while start < end:
        level = (end - start).bit_length() - 1
        start += 1 << level
        yield start - 1, level


def levels(index: int) -> int:
    """How many hashes are stored with this leaf."""
    return (index ^ (index + 1)).bit_length()


def grow(peaks: list[bytes], index: int, leaf_hash: bytes) -> list[bytes]:
    """Add a leaf to the peaks of the tree before it. Returns the hashes to store with it."""
    completed = [leaf_hash]
    for _ in range(levels(index) - 1):
        completed.append(node_hash(peaks.pop(), completed[-1]))
    peaks.append(completed[-1])
    return completed


def height(size: int) -> int:
    """How many levels lie below the root."""
    return (size - 1).bit_length()


def sibling_span(node: int, level: int, size: int) -> Span | None:
    """The span beside a node, which is counted from the left of its level. The last node may have none."""
    start = (node ^ 1) << level
    return (start, min(start + (1 << level), size)) if start < size else None


def inclusion_spans(index: int, size: int) -> list[Span]:
    """The spans whose hashes prove a leaf, from the leaf upwards."""
    siblings = (sibling_span(index >> level, level, size) for level in range(height(size)))
    return [span for span in siblings if span]


def consistency_spans(earlier: int, size: int) -> list[Span]:
    """The spans whose hashes prove that the tree of `size` leaves begins with the tree of `earlier`."""
    if earlier in (0, size):
        return []
    last_peak = (earlier - (earlier & -earlier), earlier)
    above = [span for span in inclusion_spans(earlier - 1, size) if not last_peak[0] <= span[0] < earlier]
    return above if last_peak[0] == 0 else [last_peak, *above]
