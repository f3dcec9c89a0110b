"""Putting a kill point around each write that a worker makes for a thread."""

import re
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import django.db
import psycopg
from langgraph.config import get_config
from psycopg.pq import TransactionStatus

from reviews.core import turns
from reviews.runtime import leases
from reviews.runtime.checkpoints import saving, tables
from reviews.runtime.hosted.storage import Storage

from .kill_points import around
from .running import current_thread

_CHANGES = re.compile(r"\s*(INSERT|UPDATE|DELETE|WITH\b.*\b(INSERT INTO|UPDATE \S+ SET|DELETE FROM))\b", re.I | re.S)
_STORED: dict[object, str] = {
    saving.put: "checkpoint",
    saving.put_writes: "task’s writes",
    saving.put_note: "guard’s note",
    tables.delete_stuck_answers: "task’s writes",
}

_is_in_storage = ContextVar("is_in_storage", default=False)


def install() -> None:
    attempt = Storage._attempt
    release = leases.release

    def attempt_in_view(storage: Storage, operation: Callable[..., Any], *arguments: object) -> Any:
        token = _is_in_storage.set(True)
        try:
            if operation in _STORED:
                return around(_STORED[operation], lambda: attempt(storage, operation, *arguments))
            return attempt(storage, operation, *arguments)
        finally:
            _is_in_storage.reset(token)

    def release_in_view(lease: leases.HeldLease) -> None:
        around("lease’s release", lambda: release(lease), thread=str(lease.thread_id), before_holding=_make_way)

    Storage._attempt = attempt_in_view  # type: ignore[method-assign,assignment]
    leases.release = release_in_view
    for owner, name, is_write in (
        (psycopg.Connection, "commit", _is_in_transaction),
        (psycopg.Cursor, "execute", _commits_a_write),
    ):
        setattr(owner, name, _around_commit(getattr(owner, name), is_write))


def _is_in_transaction(connection: psycopg.Connection[Any]) -> bool:
    return connection.info.transaction_status == TransactionStatus.INTRANS


def _commits_a_write(cursor: psycopg.Cursor[Any], query: object = "", *_: object, **__: object) -> bool:
    """Whether this statement commits a write, as one does by itself outside a transaction."""
    connection = cursor.connection
    text = query.decode() if isinstance(query, bytes) else str(query)
    return connection.autocommit and not _is_in_transaction(connection) and bool(_CHANGES.match(text))


def _around_commit(write: Callable[..., Any], is_write: Callable[..., bool]) -> Callable[..., Any]:
    def guarded(*args: Any, **options: Any) -> Any:
        if not current_thread.get() or _is_in_storage.get() or not is_write(*args, **options):
            return write(*args, **options)
        what = f"{_writer()}’s {'commit' if is_write is _is_in_transaction else 'statement'}"
        return around(what, lambda: write(*args, **options), before_holding=_make_way)

    return guarded


def _writer() -> str:
    try:
        get_config()
    except RuntimeError:
        return "Merehaven"
    return "bank"  # No other node has a database.


def _make_way() -> None:
    """Give up this thread's locks, connection and turn, so that others can reach their own kill points.

    An open transaction is rolled back, as the kill would do. The thread never goes on, since its worker is the victim.
    """
    if django.db.connection.connection:
        django.db.connection.connection.rollback()
    if place := getattr(turns._local, "place", None):
        place.give_up()
    else:
        django.db.connection.close()
