"""Reading the whole log again, a slice at a time, for anything that is not as it was signed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from django.db import transaction
from django.db.models import Exists, OuterRef

from ...models import Leaf, Receipt, TreeHead, Unsealed
from . import merkle
from .copies import read_copies, require_follows
from .extend import lock_log, sound_head
from .integrity import erasures, integrity_of
from .notes import Keyring
from .stored import read
from .tree import LOST, LogDamaged, hash_at, latest_head, open_head

SLICE = 1000


@dataclass(frozen=True)
class CheckedSlice:
    """How far the check has got, and its new faults, worded so that they stay the same while the log grows."""

    done: int
    size: int
    faults: list[str]


def examine(keys: Keyring, also: Mapping[Path, str]) -> Iterator[CheckedSlice]:
    """Check the whole log, and the outside heads in `also`. No lock or transaction is held between slices."""
    faults = list(dict.fromkeys(_head_faults(keys, {**read_copies("*.head"), **also})))
    last = Leaf.objects.order_by("index").values_list("index", flat=True).last()
    size = 0 if last is None else last + 1
    walk = _Walk(keys)
    yield CheckedSlice(0, size, faults)
    while walk.done < size:
        faults = list(walk.advance(size))
        yield CheckedSlice(walk.done, size, faults)
    yield CheckedSlice(size, size, list(_receipts_outside_the_tree()))


def _head_faults(keys: Keyring, copies: Mapping[Path, str]) -> Iterator[str]:
    try:
        with transaction.atomic():
            lock_log()
            sound_head(keys)
    except LogDamaged as damage:
        yield str(damage)
    try:
        head = latest_head(keys)
        for file, note in copies.items():  # Up to the first that fails: every later one would say the same.
            require_follows(head, file, note, keys)
    except LogDamaged as damage:
        yield str(damage)


def _receipts_outside_the_tree() -> Iterator[str]:
    in_the_tree = Leaf.objects.filter(receipt=OuterRef("pk"), index__gte=0)
    outside = Receipt.objects.filter(~Exists(in_the_tree), ~Exists(Unsealed.objects.filter(receipt=OuterRef("pk"))))
    if count := outside.count():
        first = outside.values_list("pk", flat=True).earliest("sequence")
        yield f"Receipts that have no leaf and wait for none: {count:,}, the first being {first}."
    if count := Unsealed.objects.filter(~Exists(Receipt.objects.filter(pk=OuterRef("receipt")))).count():
        yield f"Receipts deleted before they could be sealed: {count:,}."


class _Walk:
    """Checks each stored hash against those below it, so that one change is one fault, at its own place."""

    def __init__(self, keys: Keyring) -> None:
        self.done = 0
        self._keys = keys
        self._erased_by = erasures()
        self._peaks: list[bytes] = []
        self._heads_agree = True

    def advance(self, size: int) -> Iterator[str]:
        start = self.done
        end = min(self.done + SLICE, size)
        leaves = Leaf.objects.filter(index__gte=start, index__lt=end).values_list("index", "receipt", "hashes")
        stored = {index: (receipt_id, bytes(hashes)) for index, receipt_id, hashes in leaves}
        if not stored:
            # A forged index could be any distance away, so a gap is crossed in one step.
            self.done = (
                Leaf.objects.filter(index__gte=end).order_by("index").values_list("index", flat=True).first() or size
            )
            self._peaks = [LOST] * self.done.bit_count()
            yield f"Leaves {start} to {self.done - 1} have been deleted."
            return
        receipts = {row.id: row for row in read(Receipt.objects.filter(leaf__gte=start, leaf__lt=end))}
        heads = {head.size: head for head in TreeHead.objects.filter(size__gt=start, size__lte=end)}
        for index in range(start, end):
            receipt_id, hashes = stored.get(index, (None, b""))
            yield from self._check_hashes(index, hashes)
            if receipt_id is None:
                yield f"Leaf {index} has been deleted."
            elif str(receipt_id) not in receipts:
                yield f"Receipt {receipt_id}, at leaf {index}, has been deleted."
            elif (integrity := integrity_of(receipts[str(receipt_id)], self._erased_by)).cause:
                yield f"Receipt {receipt_id}, at leaf {index}, is {integrity.status}: {integrity.cause}."
            if head := heads.get(index + 1):
                yield from self._compare(head)
        self.done = end

    def _check_hashes(self, index: int, hashes: bytes) -> Iterator[str]:
        top = hash_at(hashes, 0)
        is_sound = len(hashes) == merkle.levels(index) * merkle.HASH_BYTES
        for level in range(1, merkle.levels(index)):
            left = self._peaks.pop()
            right = top
            top = hash_at(hashes, level)
            is_sound &= top == merkle.node_hash(left, right)
        self._peaks.append(top)
        if hashes and not is_sound:
            yield f"The hashes stored with leaf {index} do not follow from the leaves up to it."

    def _compare(self, stored: TreeHead) -> Iterator[str]:
        try:
            agrees = open_head(stored, self._keys).root == merkle.fold(self._peaks)
            fault = f"The first {stored.size:,} leaves are not those that their tree head vouches for."
        except LogDamaged as damage:
            agrees = False
            fault = str(damage)
        if self._heads_agree and not agrees:  # One change can upset every later head.
            yield fault
        self._heads_agree = agrees
