"""Receipts as CSV that a spreadsheet opens as text, whatever an agent or a customer wrote."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from datetime import UTC
from itertools import islice

from django.db.models import F, QuerySet

from ...core.receipt_format import receipt_hash
from ...domain.references import reference_of
from ...models import Receipt
from .integrity import erasures, examined, integrity_of

_COLUMNS = "at id kind result summary by agent policy review thread customer amount currency leaf hash standing"
HEADER = codecs.BOM_UTF8 + _COLUMNS.replace(" ", ",").encode() + b"\r\n"

_BATCH = 250
# Where the list separator is a semicolon or a tab, a spreadsheet starts a new cell there, in spite of the quotes.
_FORMULA = re.compile(r"""^(?=[\t\r\n])|(^|[;\t\r\n])(?=[ "\xa0\u3000]*[-=+@＝＋－＠])""")


def as_text(cell: str) -> str:
    return _FORMULA.sub(r"\g<0>'", cell)


def batches(rows: QuerySet[Receipt]) -> Iterator[list[Receipt]]:
    """Fetch the receipts in order, within a transaction. Only ids are sorted, and one batch of details is held."""
    ids = rows.values_list("pk", flat=True).iterator(chunk_size=20 * _BATCH)
    full = examined(Receipt.objects.all()).annotate(username=F("actor__username"), agent_name=F("agent__name"))
    while batch := list(islice(ids, _BATCH)):
        found = {receipt.pk: receipt for receipt in full.filter(pk__in=batch)}
        yield [found[receipt_id] for receipt_id in batch]


def csv_rows(receipts: Iterable[Receipt]) -> bytes:
    """The CSV lines for one of `batches`."""
    text = io.StringIO()
    erased_by = erasures()
    rows = ([*_row(receipt), integrity_of(receipt, erased_by).status] for receipt in receipts)
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue().encode(errors="replace")


def _row(receipt: Receipt) -> list[object]:
    details = getattr(receipt, "details", None)
    leaf = getattr(receipt, "leaf", None)
    joined = vars(receipt)
    return [
        receipt.at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        receipt.pk,
        *map(as_text, (receipt.kind, receipt.result, receipt.summary)),
        as_text(joined["username"] or f"({receipt.actor_type})"),
        as_text(joined["agent_name"] or ""),
        receipt.policy,
        reference_of(receipt.review_id) if receipt.review_id else "",
        receipt.thread_id,
        as_text(details.customer) if details else "",
        f"{details.amount.normalize():f}" if details and details.amount is not None else "",
        as_text(details.currency) if details else "",
        leaf and leaf.index,
        receipt_hash(bytes(receipt.body)).hex(),
    ]
