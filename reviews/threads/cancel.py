"""Cancelling a thread. It is shown as cancelled only once its code can no longer run."""

from contextlib import suppress
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from ..core import background
from ..core.access import get_visible, require, threads_for
from ..core.locks import lock_thread
from ..core.messages import check_message
from ..core.receipts import append
from ..domain.errors import Conflict
from ..domain.roles import Role
from ..models import Lease, Person, Precedence, ReceiptKind, Thread, ThreadStatus, Trouble
from ..runtime import leases
from ..runtime.agents import runtime_for
from ..runtime.base import RunFailed, ThreadRunner
from .attempts import end_cancelled
from .pauses import supersede_undelivered
from .reports import record_reports
from .run_terms import terms_for

CANCELLERS = frozenset({Role.SERVICE, Role.MANAGER})


def cancel(*, thread_id: UUID, message: str = "", by: Person, now: datetime) -> Thread:
    """Cancel a thread, or begin to if it is running. Asking again changes nothing."""
    require(by, CANCELLERS)
    check_message(message)
    with transaction.atomic():
        thread = lock_thread(thread_id)
        get_visible(threads_for(by), thread_id)  # Under the lock, since a new review can make it another team's.
        if thread.cancelling or thread.status == ThreadStatus.CANCELLED:
            return thread
        if thread.status == ThreadStatus.FINISHED:
            raise Conflict(f"{thread} has finished, so there is nothing to cancel.")
        if is_taken_request(thread):
            raise Conflict(f"The agent has taken the answer of {thread}, so it can no longer be stopped from here.")
        if has_unknown_outcome(thread):
            raise Conflict(f"The outcome of an action on {thread} is unknown. A person must settle that first.")
        details = {"change": "cancel", "trouble": thread.trouble, "cause": thread.cause, "message": message}
        append(ReceiptKind.INTERVENTION, f"Cancel: {thread}", details, by=by, at=now, thread=thread)
        begin_cancelling(thread, f"{by} cancelled the thread.", now=now)
    return thread


def is_taken_request(thread: Thread) -> bool:
    return thread.agent.is_external and thread.status == ThreadStatus.RUNNING


def has_unknown_outcome(thread: Thread) -> bool:
    """Whether the thread waits for a person to find out what an action did. Cancelling it would hide that."""
    return thread.outcome_unknown or thread.trouble == Trouble.MAY_HAVE_ACTED


def begin_cancelling(thread: Thread, cause: str, *, now: datetime) -> None:
    """Cancel a locked thread at once if none of its code can be running. Otherwise have its worker stop it first."""
    thread.cancelling = cause
    if not _may_be_running(thread):
        end_cancelled(thread, None, now=now)
        return
    supersede_undelivered(thread, cause, now=now)
    thread.retry_at = None
    background.wake(thread, Precedence.DELIVERY, now=now)
    leases.announce_cancelling()


def _may_be_running(thread: Thread) -> bool:
    if thread.status != ThreadStatus.RUNNING:
        return False  # A worker marks it as running under this same lock, before any of its code starts.
    if Lease.objects.filter(thread=thread).exists():
        return True
    # An Agent Server runs on without us. And only a worker can find out whether a step has been cut short.
    return thread.build.is_available and bool(thread.acting or not runtime_for(thread.agent).owns_threads)


def finish_cancelling(thread: Thread, runner: ThreadRunner | None) -> None:
    """Cancel a thread whose lease is held, and whose code has stopped. Raises Busy while its Agent Server runs it.

    With a `runner`, it first reads how far the thread had got.
    """
    state = None
    if runner and thread.status == ThreadStatus.RUNNING:
        runner.follow(terms_for(thread))
        with suppress(RunFailed):
            state = runner.state()
    with transaction.atomic():
        locked = lock_thread(thread.pk)
        if state:
            record_reports(locked, state.values, now=timezone.now())
        if locked.cancelling:
            end_cancelled(locked, state, now=timezone.now())
