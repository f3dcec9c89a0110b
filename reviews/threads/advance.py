"""A worker's way into a thread: holding its lease, deliver, run or read it until no work is left."""

import logging
import time
from contextlib import suppress
from uuid import UUID

from django.db import InterfaceError, OperationalError, transaction
from django.utils import timezone

from ..core.access import get_or_none
from ..core.locks import lock_thread
from ..domain.errors import describe_error
from ..models import Pause, PauseStatus, Run, Thread, ThreadStatus, Trouble
from ..releases.outcomes import note_run
from ..releases.roll_back import spare_from_rolled_back_version
from ..runtime import draining, leases
from ..runtime.agents import runtime_of
from ..runtime.base import Busy, Cancelled, Drained, Gone, RunFailed, ThreadRunner, Unreachable
from ..runtime.leases import HeldLease
from .attempts import next_work
from .cancel import finish_cancelling
from .deliver import deliver
from .failures import leave_for_next_worker, look_later, postpone, record_deletion, record_failure, require_tries_left
from .requests.offer import offer_answer
from .revive import revive_if_moved
from .run import read, run
from .usage import record_usage

logger = logging.getLogger(__name__)


def advance(*, thread_id: UUID) -> None:
    """Do all the work that is due on a thread, here and now, unless someone else holds its lease."""
    thread = _due_thread(thread_id)
    if thread and (lease := leases.take(thread_id, thread.agent_id)):
        work_on(lease)


def work_on(lease: HeldLease) -> None:
    """Do all the work that is due on the lease's thread, and release it."""
    thread_id = lease.thread_id
    try:
        _open_and_work(lease)
    except Busy:
        look_later(thread_id)
    except RunFailed as failure:
        logger.warning("Thread %s stopped short: %s.", thread_id, failure.trouble)
    except Drained:
        leave_for_next_worker(thread_id)
    except Gone:
        record_deletion(thread_id)
    except Unreachable as outage:
        if not lease.is_lost:  # Or else the thread may be another worker's by now.
            postpone(thread_id, outage)
    finally:
        leases.release(lease)


def _open_and_work(lease: HeldLease) -> None:
    thread = _due_thread(lease.thread_id)
    if thread is None or spare_from_rolled_back_version(thread, now=timezone.now()):
        return
    if thread.agent.is_external:
        offer_answer(thread_id=thread.pk, now=timezone.now())
    elif thread.cancelling and not thread.build.is_available:
        finish_cancelling(thread, None)
    else:
        with runtime_of(thread).open(thread, lease) as runner:
            began_at = time.monotonic()
            try:
                _do_all_work(thread, runner)
            finally:
                record_usage(thread.agent_id, runner.tokens_used())
                tokens = sum(runner.tokens_used().values())
                note_run(thread, seconds=time.monotonic() - began_at, tokens=tokens, now=timezone.now())


def _due_thread(thread_id: UUID) -> Thread | None:
    """The thread, if it has work that may be done now."""
    if draining.is_draining():
        return None
    due = Thread.objects.filter(pk=thread_id, wake_at__isnull=False)
    thread = get_or_none(due.select_related("agent").defer("values"))
    if thread and thread.retry_at and thread.retry_at > timezone.now():
        return None
    return thread


def _do_all_work(first: Thread, runner: ThreadRunner) -> None:
    thread: Thread | None = first
    try:
        while thread:
            try:
                with suppress(Cancelled):
                    _do_next_work(thread, runner)
            except Unreachable as outage:
                require_tries_left(first.pk, outage)
                raise
            has_work = Thread.objects.filter(pk=first.pk, wake_at__isnull=False).exists()  # Seldom, and quick to ask.
            thread = _due_thread(first.pk) if has_work else None
    except (Busy, Drained, Gone, Unreachable, OperationalError, InterfaceError):
        raise
    except RunFailed as failure:
        record_failure(first.pk, runner, failure)
        raise
    except Exception as error:
        # A fault of ours on one odd thread must show on that thread, not recur in silence for ever.
        logger.exception("Thread %s could not be handled.", first.pk)
        fault = RunFailed(Trouble.RAISED, f"Merehaven could not handle this thread: {describe_error(error)}")
        record_failure(first.pk, runner, fault)
        raise fault from error


def _do_next_work(thread: Thread, runner: ThreadRunner) -> None:
    work = None if _has_ended(thread) else next_work(thread)
    if thread.cancelling:
        finish_cancelling(thread, runner)
    elif isinstance(work, Pause) and work.status == PauseStatus.READY and thread.held_by and thread.needs_reading:
        read(thread, runner)  # A delivery that is held must not hide the thread's other pauses.
    elif isinstance(work, Pause):
        deliver(work, thread, runner)
    elif isinstance(work, Run):
        run(work, thread, runner)
    elif thread.needs_reading and not _has_ended(thread):
        read(thread, runner)
    elif _may_have_moved(thread):
        revive_if_moved(thread, runner)
    else:
        _clear_wake_if_idle(thread.pk)


def _has_ended(thread: Thread) -> bool:
    return thread.status in (ThreadStatus.CANCELLED, ThreadStatus.FAILED) or thread.pruned_at is not None


def _may_have_moved(thread: Thread) -> bool:
    """Whether another client of its Agent Server has changed the thread, which can revive one that has ended here."""
    return thread.needs_reading and thread.remote_updated_at is not None and thread.pruned_at is None


def _clear_wake_if_idle(thread_id: UUID) -> None:
    with transaction.atomic():
        thread = lock_thread(thread_id)
        has_work = _may_have_moved(thread) if _has_ended(thread) else thread.needs_reading or next_work(thread)
        if not (has_work or thread.cancelling):
            thread.wake_at = None
            thread.save(update_fields=["wake_at"])
