"""Starting a file's worth of threads: all are checked before any starts, and none starts twice."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache
from pathlib import Path

from ..core.lookups import find_person
from ..domain.errors import Conflict, Invalid
from ..domain.values import digest
from ..models import Agent, Batch, Person
from .batch_files import BatchRow
from .start import ThreadRequest, earlier_thread, require_available, start

_FAULTS_SHOWN = 20


def check_batch(agent: Agent, rows: Sequence[BatchRow], *, file: Path, label: str = "") -> list[ThreadRequest]:
    require_available(agent)
    requests = []
    faults = []
    seen: Counter[str] = Counter()

    @cache
    def requester(name: str) -> Person | None:
        return find_person(name, field="requested_by") if name else None

    for row in rows:
        try:
            if row.fault:
                raise Invalid(row.fault)
            request = ThreadRequest(input=row.input, subject=row.subject, requested_by=requester(row.requested_by))
            request.check(agent)
            request = replace(request, idempotency_key=_key(agent, row, label, seen))
            if row.idempotency_key:
                earlier_thread(agent, request, by=None)
            requests.append(request)
        except (Invalid, Conflict) as error:
            faults.append(f"  line {row.line}: {error}")
    if faults:
        more = [f"  and {len(faults) - _FAULTS_SHOWN:,} more"] if len(faults) > _FAULTS_SHOWN else []
        summary = f"Nothing was started: {len(faults):,} of the {len(rows):,} rows of {file} cannot be used."
        raise Invalid("\n".join([summary, *faults[:_FAULTS_SHOWN], *more]))
    return requests


def _key(agent: Agent, row: BatchRow, label: str, seen: Counter[str]) -> str:
    """The row's idempotency key. It depends on what the row says, not on its place or how the file was saved."""
    identity = row.idempotency_key or digest([row.input, row.subject, row.requested_by.lower()])
    seen[identity] += 1
    if row.idempotency_key and seen[identity] > 1:
        raise Invalid("an earlier row has the same idempotency_key.")
    return digest([agent.name, label, identity, seen[identity]])


def start_batch(agent: Agent, requests: Sequence[ThreadRequest], *, now: datetime) -> Iterator[bool]:
    """Start the threads, yielding for each request whether its thread is new."""
    batch = Batch.objects.create(agent=agent, created_at=now)
    for request in requests:
        _, is_new = start(agent=agent, request=request, by=None, now=now, batch=batch)
        yield is_new
