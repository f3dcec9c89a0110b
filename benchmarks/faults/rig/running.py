"""Recording which threads this process is running, and when."""

import functools
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import ModuleType
from typing import Any
from uuid import uuid4

from ..shared_files import SharedFiles
from ..stints import FILE, Role

current_thread: ContextVar[str] = ContextVar("current_thread", default="")
"""It follows a run into its nodes."""

_TICK_SECONDS = 0.1

_lock = threading.Lock()
_open: dict[str, tuple[Role, str]] = {}


@contextmanager
def stint(role: Role, thread: str) -> Iterator[None]:
    """Record that this process runs the thread: at the start, at the end and, in case it is killed, in between."""
    _start_ticking()
    name = uuid4().hex
    token = current_thread.set(thread)
    with _lock:
        _open[name] = (role, thread)
        _mark(name)
    try:
        yield
    finally:
        with _lock:
            _mark(name)
            del _open[name]
        current_thread.reset(token)


def _mark(name: str) -> None:
    SharedFiles.from_environment().append(FILE, [name, *_open[name], os.getpid(), time.time()])


@functools.cache
def _start_ticking() -> None:
    threading.Thread(target=_tick, name="stints", daemon=True).start()


def _tick() -> None:
    while True:
        time.sleep(_TICK_SECONDS)
        with _lock:
            for name in _open:
                _mark(name)


def watch_graphs(graph_thread: ModuleType) -> None:
    """Record each call that runs a graph's nodes. The module is `runner/graphs/thread.py`, by either of its names."""
    owner = graph_thread.GraphThread
    for name in ("start", "reply", "carry_on", "ask_again"):
        setattr(owner, name, _watched(getattr(owner, name)))


def _watched(method: Callable[..., Any]) -> Callable[..., Any]:
    async def watched(self: Any, *args: Any) -> Any:
        with stint(Role.RUNNER, self._opening.thread_id):
            return await method(self, *args)

    return watched
