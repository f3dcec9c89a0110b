"""Receipts as CSV that a spreadsheet opens as text, whatever an agent or a customer wrote."""

import codecs
import csv
import io
import re
from collections.abc import Iterable
from datetime import UTC
from uuid import UUID

from ...core.receipt_format import receipt_hash
from ...domain.references import reference_of
from .integrity import erasures, integrity_of
from .stored import StoredReceipt

_COLUMNS = "at id kind result summary by agent policy review thread customer amount currency leaf hash standing"
HEADER = codecs.BOM_UTF8 + _COLUMNS.replace(" ", ",").encode() + b"\r\n"

# Where the list separator is a semicolon or a tab, a spreadsheet starts a new cell there, in spite of the quotes.
_FORMULA = re.compile(r"""^(?=[\t\r\n])|(^|[;\t\r\n])(?=[ "\xa0\u3000]*[-=+@＝＋－＠])""")


def as_text(cell: str) -> str:
    return _FORMULA.sub(r"\g<0>'", cell) if _FORMULA.search(cell) else cell  # Searching is the quicker.


def csv_rows(receipts: Iterable[StoredReceipt]) -> bytes:
    """The CSV lines for one batch of receipts."""
    text = io.StringIO()
    erased_by = erasures()
    rows = ([*_row(receipt), integrity_of(receipt, erased_by).status] for receipt in receipts)
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue().encode(errors="replace")


def _row(receipt: StoredReceipt) -> list[object]:
    return [
        receipt.at.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z"),
        receipt.id,
        *map(as_text, (receipt.kind, receipt.result, receipt.summary)),
        as_text(receipt.username or f"({receipt.actor_type})"),
        as_text(receipt.agent_name or ""),
        receipt.policy,
        reference_of(UUID(receipt.review_id)) if receipt.review_id else "",
        receipt.thread_id,
        as_text(receipt.customer or ""),
        "" if receipt.amount is None else f"{receipt.amount.normalize():f}",
        as_text(receipt.currency or ""),
        receipt.leaf,
        receipt_hash(receipt.body).hex(),
    ]
