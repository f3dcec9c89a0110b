"""Waiting for a thread to change, with no database connection and no turn. One connection listens for everyone."""

import threading
import time
from collections.abc import Iterator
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
_LOOK_ANYWAY_SECONDS = 10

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
            self.has_news.wait(min(seconds, _LOOK_ANYWAY_SECONDS))
        self.has_news.clear()


def require_room() -> None:
    if len(_watchers) >= MOST_WAITING:
        raise TooOften("Too many callers are waiting on threads. Try again in a few seconds.", seconds=5)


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
    require_room()
    give_up_at = time.monotonic() + seconds
    row = Thread.objects.filter(pk=thread_id).only("status", "wake_at")
    with watching(thread_id) as watcher:
        while not row.get().is_at_rest and (left := give_up_at - time.monotonic()) > 0:
            watcher.wait(left)


def _listen() -> None:
    while _is_needed():
        with suppress(psycopg.Error), database.connect() as connection:
            connection.execute(f"LISTEN {THREAD_CHANNEL}")
            _tell(None)  # Something may have happened while nobody was listening.
            while _watchers:
                for notice in connection.notifies(timeout=_LOOK_ANYWAY_SECONDS):
                    _tell(notice.payload)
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
