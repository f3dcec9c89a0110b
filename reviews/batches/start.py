"""Starting a file's worth of threads: all are checked before any starts, and none starts twice."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from pathlib import Path

from django.db import transaction

from ..core.inputs import check_configurable, check_context
from ..core.locks import AdvisoryLock, lock_batch, take_advisory_lock
from ..core.lookups import find_person
from ..domain.errors import Conflict, Invalid
from ..domain.values import JsonObject, digest, storable
from ..domain.words import shorten
from ..models import Agent, Batch, CanaryThread, Hold, Person, Precedence, Run, Thread
from ..releases.choosing import VersionChooser
from ..threads.start import ThreadRequest, require_available, require_same_request, threads_by_key, unsaved_thread
from .batch_files import BatchRow

_FAULTS_SHOWN = 20
_ROWS_AT_ONCE = 500


@dataclass(frozen=True)
class Started:
    """How far `start_batch` has got."""

    batch: Batch | None = None
    """None until a row is new."""
    new: int = 0
    before: int = 0
    """The rows that had been started before."""

    @property
    def rows(self) -> int:
        return self.new + self.before


def check_batch(
    agent: Agent,
    rows: Sequence[BatchRow],
    *,
    file: Path,
    label: str = "",
    context: JsonObject | None = None,
    configurable: JsonObject | None = None,
) -> list[ThreadRequest]:
    """The request for each row. A row's own context and `configurable` are merged over those given for all."""
    require_available(agent)
    check_context(context, schema=agent.context_schema | {"required": []})  # Each row may complete it.
    check_configurable({} if configurable is None else configurable)
    requests: dict[int, ThreadRequest] = {}
    faults: dict[int, str] = {}
    seen: Counter[str] = Counter()

    @cache
    def requester(name: str) -> Person | None:
        return find_person(name, field="requested_by") if name else None

    for place, row in enumerate(rows):
        try:
            if row.fault:
                raise Invalid(row.fault)
            request = ThreadRequest(
                input=row.input,
                subject=row.subject,
                requested_by=requester(row.requested_by),
                reference=row.reference,
                context=_merged(context, row.context),
                configurable=_merged(configurable, row.configurable) or {},
            )
            request.check(agent)
            requests[place] = replace(request, idempotency_key=_key(agent, row, request, label, seen))
        except Invalid as error:
            faults[place] = str(error)
    keyed = {place: request for place, request in requests.items() if rows[place].idempotency_key}
    faults |= _reused_keys(agent, keyed)
    if faults:
        lines = [f"  line {rows[place].line}: {faults[place]}" for place in sorted(faults)[:_FAULTS_SHOWN]]
        more = [f"  and {len(faults) - _FAULTS_SHOWN:,} more"] if len(faults) > _FAULTS_SHOWN else []
        summary = f"Nothing was started: {len(faults):,} of the {len(rows):,} rows of {file} cannot be used."
        raise Invalid("\n".join([summary, *lines, *more]))
    return list(requests.values())


def _merged(for_all: JsonObject | None, own: JsonObject | None) -> JsonObject | None:
    return for_all if own is None else (for_all or {}) | own


def _key(agent: Agent, row: BatchRow, request: ThreadRequest, label: str, seen: Counter[str]) -> str:
    """The row's idempotency key. It depends on what the row says, not on its place or how the file was saved."""
    parts = [row.input, row.subject, row.requested_by.lower()]
    if request.options:  # Only then, so that a row keeps the key that earlier releases gave it.
        parts.append(request.options)
    identity = row.idempotency_key or digest(parts)
    seen[identity] += 1
    if row.idempotency_key and seen[identity] > 1:
        raise Invalid("an earlier row has the same idempotency_key.")
    return digest([agent.name, label, identity, seen[identity]])


def _reused_keys(agent: Agent, requests: dict[int, ThreadRequest]) -> dict[int, str]:
    """The fault of each request whose key has started a different one, by its row's place."""
    faults = {}
    places = list(requests)
    for first in range(0, len(places), _ROWS_AT_ONCE):
        some = {requests[place].idempotency_key: place for place in places[first : first + _ROWS_AT_ONCE]}
        for key, earlier in threads_by_key(some, by=None).items():
            try:
                require_same_request(earlier, agent, requests[some[key]])
            except Conflict as error:
                faults[some[key]] = str(error)
    return faults


def start_batch(agent: Agent, requests: Sequence[ThreadRequest], *, name: str, now: datetime) -> Iterator[Started]:
    """Start the checked requests some hundreds at a time, and yield how far it has got. A cancelled batch ends it.

    No task is enqueued: the sweeper tells the workers of these threads.
    """
    started = Started()
    for first in range(0, len(requests), _ROWS_AT_ONCE):
        started = _start_some(agent, requests[first : first + _ROWS_AT_ONCE], started, name, now)
        yield started
        if started.batch and started.batch.cancelled_at:
            return


def _start_some(agent: Agent, requests: Sequence[ThreadRequest], so_far: Started, name: str, now: datetime) -> Started:
    with transaction.atomic():
        take_advisory_lock(AdvisoryLock.STARTING_ROWS)  # Two commands may be starting the same file.
        # Under this lock, a pause or a cancellation either finds these threads or is found here.
        batch = lock_batch(so_far.batch.pk) if so_far.batch else None
        if batch and batch.cancelled_at:
            return replace(so_far, batch=batch)
        new = _not_yet_started(agent, requests)
        if new:
            batch = batch or Batch.objects.create(agent=agent, name=shorten(storable(name), 200), created_at=now)
            _insert(agent, batch, new, now)
    return Started(batch, new=so_far.new + len(new), before=so_far.before + len(requests) - len(new))


def _not_yet_started(agent: Agent, requests: Sequence[ThreadRequest]) -> list[ThreadRequest]:
    by_key = {request.idempotency_key: request for request in requests}
    for key, earlier in threads_by_key(list(by_key), by=None).items():
        require_same_request(earlier, agent, by_key.pop(key))
    return list(by_key.values())


def _insert(agent: Agent, batch: Batch, requests: Sequence[ThreadRequest], now: datetime) -> None:
    agent.refresh_from_db(fields=["stable_version", "canary"])  # A long file may outlast a canary.
    chooser = VersionChooser(agent)
    threads = []
    runs = []
    canary_entries = []
    for request in requests:
        thread = unsaved_thread(agent, request, by=None, now=now)
        canary_entries += chooser.choose(thread, request.input)
        thread.batch = batch
        thread.precedence = Precedence.BATCH
        if batch.paused_at:
            thread.held_by = Hold.BATCH
            thread.wake_at = None
        threads.append(thread)
        runs.append(Run(thread_id=thread.pk, input=request.input, created_at=now))
    Thread.objects.bulk_create(threads)
    Run.objects.bulk_create(runs)
    CanaryThread.objects.bulk_create(canary_entries)
