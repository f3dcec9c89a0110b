"""Serving a runner's requests. Whatever it asks, it reaches only its own thread and its own part of the store."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import psycopg

from ...core import turns
from ...domain.errors import describe_error
from ...domain.values import Json
from ...models.thread import THREAD_CHANNEL
from .. import database
from ..base import Unreachable
from ..checkpoints import saving, store, tables
from ..leases import LAPSE_SECONDS, HeldLease

Operation = Callable[..., Any]


def _add_events(connection: database.Connection, thread_id: str, events: Sequence[tuple[str, Json]]) -> None:
    statement = """
        WITH added AS (
            INSERT INTO reviews_threadevent (thread_id, kind, data)
            SELECT %(id)s::text::uuid, each ->> 0, each -> 1 FROM json_array_elements(%(events)s::json) AS each)
        SELECT pg_notify(%(channel)s, %(id)s::text)
    """
    connection.execute(statement, {"id": thread_id, "events": json.dumps(events), "channel": THREAD_CHANNEL})


def _is_streamed(connection: database.Connection, thread_id: str) -> bool:
    return bool(connection.execute("SELECT 1 FROM reviews_thread WHERE id = %s AND is_streamed", [thread_id]).rowcount)


_OF_THE_THREAD: dict[str, Operation] = {
    "get": saving.get,
    "search": saving.search,
    "delta_history": saving.delta_history,
    "put": saving.put,
    "put_writes": saving.put_writes,
    "position": tables.position,
    "task_writes": tables.task_writes,
    "put_note": saving.put_note,
    "delete_stuck_answers": tables.delete_stuck_answers,
    "add_events": _add_events,
    "is_streamed": _is_streamed,
}
_OF_THE_STORE: dict[str, Operation] = {
    "get_item": store.get_item,
    "put_item": store.put_item,
    "search_items": store.search_items,
    "list_namespaces": store.list_namespaces,
    "items_to_embed": store.items_to_embed,
    "put_embedding": store.put_embedding,
}
_CHECKS_THE_LEASE = {saving.put, saving.put_writes, saving.put_note}
_NEEDS_THE_LEASE = {tables.delete_stuck_answers, tables.copy_history}


@dataclass(frozen=True)
class Storage:
    thread_id: str
    store_part: str
    lease: HeldLease | None
    """None for a reader."""

    def serve(self, method: str, arguments: Sequence[Any]) -> Any:
        """Do what a runner asks. The caller has given up its turn."""
        if method in _OF_THE_STORE:
            return self._attempt(_OF_THE_STORE[method], self.store_part, *arguments)
        return self._attempt(_OF_THE_THREAD[method], self.thread_id, *arguments)

    def do(self, operation: Operation, *arguments: object) -> Any:
        """Do something on the thread's checkpoints for the worker itself."""
        with turns.waiting():
            return self._attempt(operation, self.thread_id, *arguments)

    def _attempt(self, operation: Operation, *arguments: object) -> Any:
        """Keep trying through a short outage, so that a restart of PostgreSQL cuts no step short."""
        give_up_at = time.monotonic() + (LAPSE_SECONDS if self.lease else 1)
        while True:
            try:
                with turns.working(), database.borrow() as connection:
                    return self._once(connection, operation, arguments)
            except psycopg.OperationalError as error:
                if not _is_an_outage(error):
                    raise
                if time.monotonic() > give_up_at or (self.lease and self.lease.is_lost):
                    raise Unreachable(f"The database is out of reach ({describe_error(error)}).") from error
                time.sleep(0.2)

    def _once(self, connection: database.Connection, operation: Operation, arguments: Sequence[object]) -> Any:
        if operation not in _CHECKS_THE_LEASE | _NEEDS_THE_LEASE:
            return operation(connection, *arguments)
        if self.lease is None:
            raise PermissionError("The thread is open only for reading.")
        if operation in _CHECKS_THE_LEASE:
            return operation(connection, self.lease, *arguments)
        with connection.transaction():
            saving.require_lease(connection, self.lease)
            return operation(connection, *arguments)


def _is_an_outage(error: psycopg.OperationalError) -> bool:
    """Whether the error is the server's, and not one value's, such as a key that is too long for its index."""
    return not (error.sqlstate or "").startswith("54")
