"""Exports. Each is recorded before its first byte is sent, and then streams from one snapshot of the database."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from django.db import connection, transaction
from django.db.models import QuerySet

from ..core.access import get_visible, require, reviews_and_probes_for, reviews_for, threads_for
from ..core.receipts import append
from ..domain.errors import Conflict
from ..domain.roles import AUDITORS, MANAGERS
from ..domain.values import JsonObject
from ..models import Agent, Person, Receipt, ReceiptKind, Review, Unsealed
from ..quality.queries.overrides import as_case, corrected
from .log.archive import signed_zip
from .log.copies import note_copied
from .log.sheet import HEADER, csv_rows
from .log.stored import batches
from .log.tree import keyring, latest_head
from .pack_files import PackRequest, pack_files
from .queries.receipts import ORDER, found_by
from .seal import check_since, hand_out_head, seal
from .searches import Incident, Search

JSON_LINES = "application/x-ndjson"
_TRIES = 20


@dataclass(frozen=True)
class Download:
    name: str
    """Made of our own words only."""
    media_type: str
    chunks: Iterator[bytes]

    @property
    def headers(self) -> dict[str, str]:
        return {"Content-Type": self.media_type, "Content-Disposition": f'attachment; filename="{self.name}"'}


def export_csv(*, search: Search, by: Person, now: datetime) -> Download:
    rows = found_by(search, by)
    receipt = _record("Exported receipts as CSV", {"format": "csv"}, search, by, now)
    return Download(f"receipts-{_stamp(receipt)}.csv", "text/csv; charset=utf-8", _csv(rows.exclude(pk=receipt.pk)))


def export_pack(
    *, search: Search, incident: Incident | None = None, since: int | None = None, by: Person, now: datetime
) -> Download:
    """Export an audit pack. `since` is the size of an earlier head, from which it will prove that it follows."""
    rows = found_by(search, by)
    if incident:
        incident.check(search)
    thread = get_visible(threads_for(by).defer("values"), search.thread) if search.thread else None
    if search.review:
        get_visible(reviews_and_probes_for(by), search.review)
    check_since(since, hand_out_head(by=by, now=now))
    details = {"format": "pack"} | ({"incident": incident.as_json()} if incident else {})
    receipt = _record("Exported an audit pack", details, search, by, now)
    asked = PackRequest(search=search, rows=rows, thread=thread, incident=incident, since=since, receipt=receipt)
    return Download(f"audit-pack-{_stamp(receipt)}.zip", "application/zip", _pack(asked, now))


def export_overrides(
    *,
    agent: Agent | None,
    start: datetime | None = None,
    with_approvals: bool = False,
    with_free_text: bool = False,
    by: Person,
    now: datetime,
) -> Download:
    """Export people's corrections. Free text is left out unless asked for, as no mask is sure to catch a name."""
    require(by, MANAGERS | AUDITORS)
    wanted = {name: value for name, value in {"agent": agent, "closed_at__gte": start}.items() if value}
    rows = corrected(reviews_for(by).filter(**wanted), with_approvals=with_approvals)
    details = {"format": "overrides", "start": start, "approvals": with_approvals, "free_text": with_free_text}
    with transaction.atomic():
        agent_id = agent.pk if agent else None
        receipt = append(ReceiptKind.EXPORT, "Exported overrides", details, by=by, at=now, agent_id=agent_id)
    return Download(f"overrides-{_stamp(receipt)}.jsonl", JSON_LINES, _lines(rows, with_free_text))


def _lines(rows: QuerySet[Review], with_free_text: bool) -> Iterator[bytes]:
    with _snapshot():
        for case, names in filter(None, map(as_case, rows.iterator(chunk_size=100))):
            yield json.dumps(case.masked(names, with_free_text=with_free_text).as_json()).encode() + b"\n"


def _record(summary: str, details: JsonObject, search: Search, by: Person, now: datetime) -> Receipt:
    """Append an export's receipt, on no thread, where reviewers would see it. Erasure finds it by its customer."""
    about = {"about": {"customer": search.customer}} if search.customer else {}
    with transaction.atomic():
        return append(ReceiptKind.EXPORT, summary, details | {"search": search.terms} | about, by=by, at=now)


def _stamp(receipt: Receipt) -> str:
    return f"{receipt.at.astimezone(UTC):%Y-%m-%d}-{receipt.pk.hex[:8]}"


@contextmanager
def _snapshot() -> Iterator[None]:
    with transaction.atomic(durable=True):
        with connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            cursor.execute("SET LOCAL cursor_tuple_fraction = 1")  # Plan for every row, not for the first few.
            # Or else, in a log of middling size, each batch of receipts reads the whole table of leaves.
            cursor.execute("SET LOCAL random_page_cost = 1.1")
        yield


def _csv(rows: QuerySet[Receipt]) -> Iterator[bytes]:
    yield HEADER
    with _snapshot():
        yield from map(csv_rows, batches(rows.order_by(*ORDER)))


def _pack(asked: PackRequest, now: datetime) -> Iterator[bytes]:
    for _ in range(_TRIES):
        keys = keyring()
        head = seal(now=now)
        assert head is not None
        note_copied(head)
        with _snapshot():
            # An erasure that has no leaf yet could not be proved, and what it erased would read as missing.
            is_erasing = Unsealed.objects.filter(receipt__kind=ReceiptKind.ERASURE).exists()
            if not is_erasing and head.key == keys.signer.public and head == latest_head(keys):
                yield from signed_zip(pack_files(asked, head), keys.signer, at=now)
                return
    raise Conflict("An erasure is under way. Export the pack once it has finished.")
