"""Graceful shutdown: each run of this process ends at its next checkpoint, and the next worker takes it up."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_lock = threading.Lock()
_is_draining = False
_runs: dict[Callable[[], None], bool] = {}
"""How to drain each run that is under way, and whether it runs under an approval."""


def drain() -> None:
    global _is_draining
    with _lock:
        _is_draining = True
        for request_drain in _runs:
            request_drain()


def is_draining() -> bool:
    return _is_draining


def is_acting() -> bool:
    """Whether a run is under way that would leave work for a manager if it were cut short."""
    with _lock:
        return any(_runs.values())


@contextmanager
def running(request_drain: Callable[[], None], *, is_acting: bool) -> Iterator[None]:
    with _lock:
        _runs[request_drain] = is_acting
        if _is_draining:
            request_drain()
    try:
        yield
    finally:
        with _lock:
            del _runs[request_drain]
