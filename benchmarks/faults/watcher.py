"""Noting when threads come to rest. One query serves them all, so that watching is no load of its own."""

import threading
import time

from .database import Database
from .record import Work

_AT_REST = "SELECT id::text, status FROM reviews_thread WHERE id = ANY(%s::uuid[]) AND wake_at IS NULL"


class Watcher:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._stopping = threading.Event()
        self._pending: dict[str, Work] = {}
        self._thread = threading.Thread(target=self._watch, name="watcher", daemon=True)
        self._thread.start()

    def expect(self, thread: str, work: Work) -> None:
        self._pending[thread] = work

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(5)

    def _watch(self) -> None:
        while not self._stopping.wait(0.05):
            for thread, status in self._database.rows(_AT_REST, list(self._pending)) if self._pending else ():
                work = self._pending.pop(thread)
                work.done_at = time.time()
                work.status = status
                work.done.set()
