"""The files of a pack that prove something: receipts with their details and proofs, and the way from earlier heads."""

import json
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from functools import cache, partial
from typing import IO

from django.db import connection
from django.db.models import Exists, OuterRef, QuerySet
from pydantic_core import to_json

from ...domain.values import Json
from ...models import CopiedHead, Leaf, Receipt, TreeHead
from .notes import Head, to_base64
from .pack_layout import files_named_in
from .sheet import HEADER, csv_rows
from .stored import StoredReceipt, batches
from .tree import consistency_proofs, inclusion_proofs

RECENT_HEADS = 500
COPIED_HEADS = 3000
CASES_TOLD = 100


def document(value: Json) -> list[bytes]:
    return [json.dumps(value, ensure_ascii=False, indent=2).encode(errors="replace"), b"\n"]


def _line(value: Json) -> bytes:
    return to_json(value, ensure_ascii=True) + b"\n"


def replay(spool: IO[bytes]) -> Iterator[bytes]:
    spool.seek(0)
    return iter(partial(spool.read, 1 << 20), b"")


class Packer:
    """Writes receipts for a pack, reading each once. It spools the index and the CSV, and tallies the rest."""

    def __init__(self, head: Head, *, index: IO[bytes], sheet: IO[bytes]) -> None:
        self._head = head
        self._index = index
        self._sheet = sheet
        self.kinds: Counter[str] = Counter()
        self.policies: set[tuple[str | None, int | None]] = set()
        self.reviews: dict[str, None] = {}
        """The first few, in order, and one more if there are more."""
        self.period: list[datetime] = []
        """Of the receipts about threads."""
        self.lost = 0
        self.files: set[str] = set()
        """The digests of the attachments that the receipts name."""
        sheet.write(HEADER)

    def lines(self, rows: QuerySet[Receipt]) -> Iterator[bytes]:
        for batch in batches(rows.order_by("leaf__index", "sequence")):
            self._index.write("".join(f"{row.leaf} {row.id}\n" for row in batch if row.leaf is not None).encode())
            self._sheet.write(csv_rows(batch))
            self._tally(batch)
            yield b"".join(self._entries(batch))

    def _entries(self, batch: list[StoredReceipt]) -> Iterator[bytes]:
        size = self._head.size
        leaves = {row.leaf: row.leaf_hashes or b"" for row in batch if row.leaf is not None and 0 <= row.leaf < size}
        proofs = inclusion_proofs(leaves, size)
        encode = cache(to_base64)  # Neighbours' proofs share most of their hashes.
        for row in batch:
            proof = [] if row.leaf is None else proofs.get(row.leaf, [])
            yield _entry(row, list(map(encode, proof)))

    def _tally(self, batch: list[StoredReceipt]) -> None:
        self.kinds.update(row.kind for row in batch)
        for row in batch:
            self.files |= files_named_in(row.details or b"")
        work = [row for row in batch if row.thread_id or row.review_id]
        self.policies |= {(row.agent_id, row.policy) for row in work}
        if moments := self.period + [row.at for row in work]:
            self.period = [min(moments), max(moments)]
        for row in work:
            if row.review_id and len(self.reviews) <= CASES_TOLD:
                self.reviews[row.review_id] = None

    def index(self) -> Iterator[bytes]:
        """The list of receipts that the pack should hold, with every deleted one, since nothing says whose it was."""
        yield from replay(self._index)
        size = self._head.size
        held = Exists(Receipt.objects.filter(pk=OuterRef("receipt")))
        if Leaf.objects.filter(held, index__gte=0, index__lt=size).count() == size:
            return
        with connection.chunked_cursor() as cursor:
            cursor.execute(
                """SELECT place, leaf.receipt_id FROM generate_series(0::bigint, %s) AS place
                   LEFT JOIN reviews_leaf AS leaf ON leaf.index = place
                   LEFT JOIN reviews_receipt AS receipt ON receipt.id = leaf.receipt_id
                   WHERE receipt.id IS NULL ORDER BY place""",
                [size - 1],
            )
            while gaps := cursor.fetchmany(5000):
                self.lost += len(gaps)
                yield "".join(f"{place} {receipt_id or 'unknown'}\n" for place, receipt_id in gaps).encode()


def _entry(receipt: StoredReceipt, proof: list[str]) -> bytes:
    return _line(
        {
            "leaf": receipt.leaf,
            "id": receipt.id,
            "receipt": receipt.body.decode(errors="replace"),
            "salt": None if receipt.salt is None else receipt.salt.hex(),
            "details": None if receipt.details is None else receipt.details.decode(errors="replace"),
            "proof": proof,
        }
    )


def consistency_lines(head: Head, since: int | None) -> Iterator[bytes]:
    """A consistency proof from each head that the reader is likely to hold."""
    sizes = {since or 0}
    for rows, most in ((TreeHead.objects.all(), RECENT_HEADS), (CopiedHead.objects.all(), COPIED_HEADS)):
        sizes.update(rows.order_by("-size").values_list("size", flat=True)[:most])
    earlier = sorted(size for size in sizes if 0 < size < head.size)
    for start in range(0, len(earlier), 250):
        for size, proof in consistency_proofs(earlier[start : start + 250], head.size).items():
            yield _line({"size": size, "proof": [to_base64(sibling) for sibling in proof]})
