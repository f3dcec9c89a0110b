"""Taking turns at the processor and the database, so that hundreds of threads can wait while a few work.

A thread that waits for a model, or for something to happen, gives up its turn and its database connection.
"""

import heapq
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count

from django.db import connection

_arrivals = count()
_local = threading.local()


class Turns:
    """A semaphore that lets the lowest rank in first."""

    def __init__(self, at_once: int) -> None:
        self._free = at_once
        self._lock = threading.Lock()
        self._waiting: list[tuple[tuple[int, int], threading.Event]] = []
        self._is_clear = threading.Event()
        self._held_until = 0.0
        self._next_hold_at = 0.0

    @contextmanager
    def held_back(self, seconds: float) -> Iterator[None]:
        """Let no turn begin until the block ends, or for so many seconds. They never lose more than half their time."""
        began_at = time.monotonic()
        is_clear = threading.Event()
        with self._lock:
            if began_at >= self._next_hold_at:
                self._is_clear = is_clear
                self._held_until = began_at + seconds
                self._next_hold_at = began_at + 2 * seconds
        try:
            yield
        finally:
            is_clear.set()
            if self._is_clear is is_clear:
                self._next_hold_at = began_at + 2 * min(seconds, time.monotonic() - began_at)

    def acquire(self, rank: tuple[int, int]) -> None:
        self._take_a_turn(rank)
        if (held_for := self._held_until - time.monotonic()) > 0:
            self._is_clear.wait(held_for)

    def _take_a_turn(self, rank: tuple[int, int]) -> None:
        with self._lock:
            if self._free:
                self._free -= 1
                return
            is_called = threading.Event()
            heapq.heappush(self._waiting, (rank, is_called))
        is_called.wait()

    def release(self) -> None:
        with self._lock:
            if self._waiting:
                heapq.heappop(self._waiting)[1].set()
            else:
                self._free += 1


@dataclass
class _Place:
    """One piece of work's place among the turns. It keeps its rank, so what has begun goes before what has not."""

    turns: Turns
    rank: tuple[int, int]
    has_turn: bool = False

    def take(self) -> None:
        self.turns.acquire(self.rank)
        self.has_turn = True

    def give_up(self) -> None:
        self.has_turn = False
        try:
            connection.close()
        finally:
            self.turns.release()


@contextmanager
def taking(turns: Turns, precedence: int = 0) -> Iterator[None]:
    """Do a piece of work in turn. The lowest `precedence` goes first, and then the earliest."""
    _local.place = _Place(turns, (precedence, next(_arrivals)))
    try:
        with working():
            yield
    finally:
        _local.place = None


@contextmanager
def working() -> Iterator[None]:
    """Within `waiting`, take a turn again for a moment."""
    place: _Place | None = getattr(_local, "place", None)
    if place is None or place.has_turn:
        yield
        return
    place.take()
    try:
        yield
    finally:
        place.give_up()


@contextmanager
def waiting() -> Iterator[None]:
    """Let others have this thread's turn and its connection. It does nothing in a thread that takes no turns."""
    place: _Place | None = getattr(_local, "place", None)
    if place is None or not place.has_turn:
        yield
        return
    assert not connection.in_atomic_block, "a transaction's locks would keep others waiting"
    place.give_up()
    try:
        yield
    finally:
        place.take()
