"""The stored tree and the proof checker, against RFC 6962's recursive definitions (section 2.1)."""

from hashlib import sha256

from hypothesis import given
from hypothesis import strategies as st

from reviews.audit.log import merkle
from reviews.audit.log.proofs import is_consistent, is_included
from reviews.core.receipt_format import receipt_hash


def split(n):
    k = 1
    while 2 * k < n:
        k *= 2
    return k


def mth(d):
    if len(d) <= 1:
        return sha256(b"\0" + d[0] if d else b"").digest()
    k = split(len(d))
    return sha256(b"\1" + mth(d[:k]) + mth(d[k:])).digest()


def path(m, d):
    if len(d) == 1:
        return []
    k = split(len(d))
    return [*path(m, d[:k]), mth(d[k:])] if m < k else [*path(m - k, d[k:]), mth(d[:k])]


def subproof(m, d, b=True):
    if m == len(d):
        return [] if b else [mth(d)]
    k = split(len(d))
    return [*subproof(m, d[:k], b), mth(d[k:])] if m <= k else [*subproof(m - k, d[k:], False), mth(d[:k])]


def stored(d):
    """Grows the tree a leaf at a time, as the sealer does. Returns what reads spans out of it."""
    peaks = []
    rows = [merkle.grow(peaks, index, receipt_hash(leaf)) for index, leaf in enumerate(d)]
    assert merkle.fold(peaks) == mth(d)
    return lambda spans: [merkle.fold([rows[index][level] for index, level in merkle.places(span)]) for span in spans]


@st.composite
def trees(draw):
    size, salt = draw(st.integers(1, 300)), draw(st.binary(max_size=8))
    return [salt + str(index).encode() for index in range(size)], draw(st.integers(0, size - 1))


def damaged(proof):
    yield [*proof, bytes(32)]
    for at, sibling in enumerate(proof):
        yield proof[:at] + proof[at + 1 :]
        yield [*proof[:at], bytes([sibling[0] ^ 1]) + sibling[1:], *proof[at + 1 :]]


def test_every_root_and_proof_of_every_small_tree_is_the_rfcs():
    d = [bytes([index]) for index in range(34)]
    read = stored(d)
    assert read([(0, 0)]) == [mth([])]
    for n in range(1, len(d) + 1):
        assert read([(0, n)]) == [mth(d[:n])]
        for m in range(n):
            assert read(merkle.inclusion_spans(m, n)) == path(m, d[:n])
            assert read(merkle.consistency_spans(m + 1, n)) == subproof(m + 1, d[:n])


@given(trees())
def test_an_inclusion_proof_is_the_rfcs_and_proves_only_its_own_leaf(tree):
    d, m = tree
    proof, leaf, head = path(m, d), receipt_hash(d[m]), {"size": len(d), "root": mth(d)}
    assert stored(d)(merkle.inclusion_spans(m, len(d))) == proof
    assert is_included(leaf, m, proof, **head)
    assert not is_included(receipt_hash(d[m] + b"!"), m, proof, **head)
    assert not [other for other in range(-1, len(d) + 2) if other != m and is_included(leaf, other, proof, **head)]
    assert not any(is_included(leaf, m, wrong, **head) for wrong in damaged(proof))


@given(trees())
def test_a_consistency_proof_is_the_rfcs_and_no_rewritten_log_has_one(tree):
    d, last = tree
    m = last + 1
    proof, earlier, head = subproof(m, d), mth(d[:m]), {"size": len(d), "root": mth(d)}
    assert stored(d)(merkle.consistency_spans(m, len(d))) == proof
    assert is_consistent(m, earlier, proof, **head)
    assert not any(is_consistent(m, earlier, wrong, **head) for wrong in damaged(proof))
    assert not is_consistent(len(d) + 1, earlier, proof, **head)
    rewritten = [*d[: last // 2], b"forged", *d[last // 2 + 1 :]]
    assert not is_consistent(m, earlier, subproof(m, rewritten), size=len(d), root=mth(rewritten))


@given(st.integers(2, 2**40), st.data())
def test_a_proof_reads_few_stored_hashes_however_large_the_log(size, data):
    index = data.draw(st.integers(1, size - 1))
    for spans in (merkle.inclusion_spans(index, size), merkle.consistency_spans(index, size)):
        places = [place for span in spans for place in merkle.places(span)]
        assert 0 < len(places) <= 2 * size.bit_length()
        assert all(leaf < size and level < merkle.levels(leaf) for leaf, level in places)
