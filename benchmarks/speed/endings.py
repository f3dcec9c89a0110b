"""Hearing of each thread's end as it commits. Polling would add its own delay, and its own load."""

import threading
from collections import defaultdict
from contextlib import suppress

import psycopg

_TRIGGER = """
    CREATE FUNCTION announce_end() RETURNS trigger LANGUAGE plpgsql AS $$
      BEGIN PERFORM pg_notify('ended', NEW.{key}::text); RETURN NULL; END $$;
    CREATE TRIGGER announce_end AFTER UPDATE ON {table}
      FOR EACH ROW WHEN (NEW.status = '{status}' AND OLD.status <> NEW.status) EXECUTE FUNCTION announce_end();
    LISTEN ended
"""
_WAIT_SECONDS = 600


class Endings:
    """`key` is the table's column for the thread's id."""

    def __init__(self, database: str, *, table: str, key: str, status: str) -> None:
        self._ended: dict[str, threading.Event] = defaultdict(threading.Event)
        self._lock = threading.Lock()
        self._connection = psycopg.connect(database, autocommit=True)
        self._connection.execute(_TRIGGER.format(table=table, key=key, status=status))
        threading.Thread(target=self._listen, daemon=True).start()

    def _event(self, thread_id: str) -> threading.Event:
        with self._lock:
            return self._ended[thread_id]

    def _listen(self) -> None:
        with suppress(psycopg.OperationalError), self._connection:  # Until the database stops.
            for notice in self._connection.notifies():
                self._event(notice.payload).set()

    def wait_for(self, thread_id: str) -> None:
        if not self._event(thread_id).wait(_WAIT_SECONDS):
            raise TimeoutError(f"Thread {thread_id} did not finish within {_WAIT_SECONDS} s.")
        self._event(thread_id).clear()
