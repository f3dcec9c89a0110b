"""Waiting for a thread to change, with no database connection and no turn. One connection listens for everyone."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

import psycopg

from ..core import turns
from ..domain.errors import TooOften
from ..models import Thread
from ..models.thread import THREAD_CHANNEL
from ..runtime import database

MOST_WAITING = 1000
"""In one web process."""
LONGEST_WAIT = 300
_CHECK_CONNECTION_SECONDS = 10

_lock = threading.Lock()
_watchers: dict["Watcher", str] = {}
"""Each with the id of its thread."""
_listener: threading.Thread | None = None


class Watcher:
    def __init__(self) -> None:
        self.has_news = threading.Event()

    def wait(self, seconds: float) -> None:
        """Return when the thread may have changed since this last returned, or when the time is up."""
        with turns.waiting():
            self.has_news.wait(seconds)
        self.has_news.clear()


def require_room() -> None:
    if len(_watchers) >= MOST_WAITING:
        raise TooOften("Too many callers are waiting. Try again in a few seconds.", seconds=5)


@contextmanager
def watching(thread_id: UUID) -> Iterator[Watcher]:
    """Watch a thread. Read it only inside the block, so that no change is missed."""
    global _listener
    watcher = Watcher()
    with _lock:
        _watchers[watcher] = str(thread_id)
        if _listener is None:
            _listener = threading.Thread(target=_listen, name="listener", daemon=True)
            _listener.start()
    try:
        yield watcher
    finally:
        with _lock:
            del _watchers[watcher]


def wait_until_at_rest(thread_id: UUID, seconds: float) -> None:
    row = Thread.objects.filter(pk=thread_id).only("status", "wake_at")
    wait_until(lambda: row.get().is_at_rest, thread_id=thread_id, seconds=seconds)


def wait_until(is_done: Callable[[], bool], *, thread_id: UUID, seconds: float) -> None:
    """Wait until `is_done`, which is asked whenever the thread changes, or until the time is up."""
    require_room()
    give_up_at = time.monotonic() + seconds
    with watching(thread_id) as watcher:
        while not is_done() and (left := give_up_at - time.monotonic()) > 0:
            watcher.wait(left)


def _listen() -> None:
    while _is_needed():
        with suppress(psycopg.Error), database.connect() as connection:
            connection.execute(f"LISTEN {THREAD_CHANNEL}")
            _tell(None)  # Something may have happened while nobody was listening.
            while _watchers:
                for notice in connection.notifies(timeout=_CHECK_CONNECTION_SECONDS):
                    _tell(notice.payload)
                connection.execute("SELECT 1")  # A connection that was dropped in silence fails here.
        time.sleep(0.2)


def _is_needed() -> bool:
    global _listener
    with _lock:
        if not _watchers:
            _listener = None
        return bool(_watchers)


def _tell(thread_id: str | None) -> None:
    with _lock:
        for watcher, watched in _watchers.items():
            if thread_id in (None, watched):
                watcher.has_news.set()
