"""Pausing, resuming and cancelling a batch. Its threads are changed in bulk, since there may be thousands."""

from datetime import datetime
from uuid import UUID

from django.db import transaction

from ..core.access import batches_for, get_visible, require
from ..core.locks import lock_batch, lock_controls
from ..core.messages import check_message
from ..core.receipts import append
from ..domain.errors import Conflict
from ..domain.roles import MANAGERS
from ..domain.values import JsonObject
from ..models import Batch, Hold, Person, Precedence, ReceiptKind, Run, RunStatus, Thread, ThreadStatus
from ..threads.cancel import begin_cancelling
from .queries import GOING, cancellation_of, never_run, to_stop


def pause(*, batch_id: UUID, by: Person, now: datetime) -> Batch:
    """Hold the threads that have yet to start. The others go on. Asking again changes nothing."""
    with transaction.atomic():
        batch = _lock(batch_id, by)
        _require_not_cancelled(batch)
        if batch.paused_at:
            return batch
        batch.paused_at = now
        batch.save(update_fields=["paused_at"])
        unstarted = batch.threads.filter(status=ThreadStatus.QUEUED, precedence=Precedence.BATCH, cancelling="")
        held = unstarted.update(held_by=Hold.BATCH, wake_at=None, retry_at=None, updated_at=now)
        _append_receipt(batch, "Paused", {"change": "pause_batch", "threads": held}, by, now)
    return batch


def resume(*, batch_id: UUID, by: Person, now: datetime) -> Batch:
    """Let a paused batch's threads start. Asking again changes nothing."""
    with transaction.atomic():
        batch = _lock(batch_id, by)
        _require_not_cancelled(batch)
        if not batch.paused_at:
            return batch
        batch.paused_at = None
        batch.save(update_fields=["paused_at"])
        _lock_threads(batch)  # A worker that still sees the batch as paused may be about to hold one.
        woken = batch.threads.filter(held_by=Hold.BATCH).update(held_by="", wake_at=now, updated_at=now)
        _append_receipt(batch, "Resumed", {"change": "resume_batch", "threads": woken}, by, now)
    return batch


def cancel(*, batch_id: UUID, message: str = "", by: Person, now: datetime) -> None:
    """Cancel the threads that have never run, and have the workers stop the others. It is done only once."""
    check_message(message)
    with transaction.atomic():
        batch = _lock(batch_id, by)
        if batch.cancelled_at:
            return
        batch.cancelled_at = now
        batch.paused_at = None
        batch.save(update_fields=["cancelled_at", "paused_at"])
        _lock_threads(batch)  # A worker marks a thread as running under this lock, before any of its code starts.
        done = cancellation_of(batch)
        cause = f"{by} cancelled its batch, {batch}."
        _cancel_unstarted(batch, cause, now)
        _stop_begun(batch, cause, now)
        counts = {"cancelled": done.unstarted, "stopping": done.going, "left": done.left}
        _append_receipt(batch, "Cancelled", {"change": "cancel_batch", "message": message} | counts, by, now)


def _cancel_unstarted(batch: Batch, cause: str, now: datetime) -> None:
    """Cancel the threads that have never run. They have no pause to end, and are not announced one by one."""
    thread_ids = list(never_run(batch).values_list("pk", flat=True))
    Thread.objects.filter(pk__in=thread_ids).update(
        status=ThreadStatus.CANCELLED, cause=cause, trouble="", held_by="", wake_at=None, retry_at=None, updated_at=now
    )
    Run.objects.filter(thread__in=thread_ids).update(status=RunStatus.DROPPED)


def _stop_begun(batch: Batch, cause: str, now: datetime) -> None:
    for thread in to_stop(batch).filter(status=ThreadStatus.RUNNING).select_related("agent"):
        begin_cancelling(thread, cause, now=now)
    # Thousands may be waiting for review, and withdrawing each takes several statements. The workers do that.
    to_stop(batch).update(cancelling=cause, held_by="", wake_at=now, retry_at=None, updated_at=now)


def _lock(batch_id: UUID, by: Person) -> Batch:
    """Lock a batch for a manager of its agent's teams."""
    require(by, MANAGERS)
    get_visible(batches_for(by), batch_id)
    lock_controls()  # Lifting a stop changes many of the same threads, in an order of its own.
    return lock_batch(batch_id)


def _lock_threads(batch: Batch) -> None:
    going = batch.threads.filter(status__in=GOING)
    list(going.select_for_update(no_key=True).order_by("pk").values_list("pk"))


def _require_not_cancelled(batch: Batch) -> None:
    if batch.cancelled_at:
        raise Conflict(f"{batch} has been cancelled. To run its rows, start the file again under a new label.")


def _append_receipt(batch: Batch, verb: str, details: JsonObject, by: Person, now: datetime) -> None:
    details = details | {"batch": str(batch.pk)}
    append(ReceiptKind.INTERVENTION, f"{verb} the batch {batch}", details, by=by, at=now, agent_id=batch.agent_id)
