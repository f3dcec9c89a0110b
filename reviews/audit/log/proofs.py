"""Checking inclusion and consistency proofs, as RFC 9162 sets out in sections 2.1.3.2 and 2.1.4.2."""

from collections.abc import Iterator, Sequence
from hashlib import sha256


def _sides(node: int, last: int) -> Iterator[bool]:
    """From a node up to the root: whether each sibling on the way is on the left."""
    while last:
        if node & 1 or node < last:
            yield bool(node & 1)
        node >>= 1
        last >>= 1


def _join(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


def _fits(proof: Sequence[bytes], sides: Sequence[bool]) -> bool:
    return len(proof) == len(sides) and all(len(sibling) == 32 for sibling in proof)


def is_included(leaf_hash: bytes, index: int, proof: Sequence[bytes], *, size: int, root: bytes) -> bool:
    if not 0 <= index < size or not _fits(proof, sides := list(_sides(index, size - 1))):
        return False
    result = leaf_hash
    for sibling, is_left in zip(proof, sides, strict=True):
        result = _join(sibling, result) if is_left else _join(result, sibling)
    return result == root


def is_consistent(earlier_size: int, earlier_root: bytes, proof: Sequence[bytes], *, size: int, root: bytes) -> bool:
    if earlier_size == size:
        return not proof and earlier_root == root
    if earlier_size == 0:
        return not proof and earlier_root == sha256().digest()
    if not 0 < earlier_size < size or not proof:
        return False
    node = earlier_size - 1
    last = size - 1
    while node & 1:
        node >>= 1
        last >>= 1
    first, *rest = proof if node else [earlier_root, *proof]
    if len(first) != 32 or not _fits(rest, sides := list(_sides(node, last))):
        return False
    old = new = first
    for sibling, is_left in zip(rest, sides, strict=True):
        if is_left:
            old = _join(sibling, old)
            new = _join(sibling, new)
        else:
            new = _join(new, sibling)
    return old == earlier_root and new == root
