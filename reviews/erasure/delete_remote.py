"""Deleting erased threads on their Agent Servers. What cannot be deleted stays on record, and is tried again."""

import logging
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import F, QuerySet

from ..core.access import require_admin
from ..core.receipts import Actor, append
from ..domain.errors import Conflict
from ..models import ReceiptKind, Thread
from ..models.erasure import RemoteDeletion
from ..runtime.base import Busy, Unreachable
from ..runtime.locks import wait_for_poll
from ..runtime.remote.deletion import delete_thread

_IN_USE = "It has been used on its server since Merehaven last read it, so it holds more than was erased here."
_SHARED = "Another agent’s thread, which has not been erased, is the same thread on the server."

logger = logging.getLogger(__name__)


def undeleted() -> QuerySet[RemoteDeletion]:
    rows = RemoteDeletion.objects.select_related("thread__agent__server").defer("thread__values")
    return rows.order_by(F("tried_at").asc(nulls_first=True), "pk")


def delete_remote(*, by: Actor, now: datetime) -> int:
    """Try each thread that is still to be deleted, and return how many were. A server that is down is asked once."""
    outages: dict[UUID | None, str] = {}
    deleted = 0
    for pending in undeleted().filter(is_in_use=False):
        thread = pending.thread
        if cause := outages.get(thread.agent.server_id):
            _note_failure(thread, cause, now)
            continue
        try:
            _delete(thread, unused_since=pending.seen_at, by=by, now=now)
        except Busy:
            _note_failure(thread, _IN_USE, now, is_in_use=True)
        except Conflict as refusal:
            _note_failure(thread, str(refusal), now)
        except Unreachable as failure:
            _note_failure(thread, str(failure), now)
            if not failure.is_alone:
                outages[thread.agent.server_id] = str(failure)
        else:
            deleted += 1
    return deleted


def delete_anyway(*, thread_id: UUID, by: Actor, now: datetime) -> None:
    """Delete a thread on its server together with whatever has been added to it there."""
    require_admin(by)
    try:
        _delete(_pending_thread(thread_id), unused_since=None, by=by, now=now)
    except Unreachable as failure:
        raise Conflict(str(failure)) from None


def stop_trying(*, thread_id: UUID, by: Actor, now: datetime) -> None:
    """Take a thread off the list, because its server is gone or someone has dealt with it there."""
    require_admin(by)
    thread = _pending_thread(thread_id)
    with transaction.atomic():
        _close(thread, f"Stopped trying to delete {thread} on its Agent Server", by, now)


def _pending_thread(thread_id: UUID) -> Thread:
    pending = undeleted().filter(pk=thread_id).first()
    if pending is None:
        raise Conflict("That thread is no longer waiting to be deleted.")
    return pending.thread


def _delete(thread: Thread, *, unused_since: datetime | None, by: Actor, now: datetime) -> None:
    server = thread.agent.server
    assert server is not None
    if not server.is_active:
        raise Conflict(f"{server} is disconnected. Make it active again, or delete the thread there.")
    if Thread.objects.filter(agent__server=server, graph_thread_id=thread.graph_thread_id, erased_at=None).exists():
        raise Conflict(_SHARED)
    delete_thread(server, thread.graph_thread_id, unused_since=unused_since)
    with transaction.atomic():
        # Polling passes over a thread whose id an erased one has. Giving the id up lets a new thread under it be
        # reviewed, but a poll that listed the old one before its deletion must have ended first.
        wait_for_poll(server.pk)
        Thread.objects.filter(pk=thread.pk).update(graph_thread_id=f"erased-{thread.pk}")
        _close(thread, f"Deleted {thread} on its Agent Server", by, now)


def _close(thread: Thread, summary: str, by: Actor, now: datetime) -> None:
    was_pending, _ = RemoteDeletion.objects.filter(pk=thread.pk).delete()
    if was_pending:
        details = {"cause": "agent_server", "thread": thread.pk, "receipts": []}
        append(ReceiptKind.ERASURE, summary, details, by=by, at=now, agent_id=thread.agent_id)


def _note_failure(thread: Thread, cause: str, now: datetime, *, is_in_use: bool = False) -> None:
    pending = RemoteDeletion.objects.filter(pk=thread.pk)
    if pending.filter(tried_at=None).exists():
        logger.warning("Thread %s is erased here, but could not be deleted on its Agent Server.", thread.pk)
    pending.update(tried_at=now, cause=cause, is_in_use=is_in_use)
