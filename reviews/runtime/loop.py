"""The one event loop on which a process runs graphs.

One, because graphs keep async clients at module level and those belong to a single loop.
It starts on first use: a loop or a pool made before a fork would hang the child.
"""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

from django.db import connections

from .guard.line_tracer import traced_if_needed

P = ParamSpec("P")
T = TypeVar("T")

_NODE_THREADS = 128
_starting = threading.Lock()
_loop: asyncio.AbstractEventLoop | None = None


class _NodeExecutor(ThreadPoolExecutor):
    """Runs sync nodes, and hands back any Django connection that one has opened."""

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        tracing = traced_if_needed()

        def call() -> T:
            try:
                with tracing:
                    return fn(*args, **kwargs)
            finally:
                connections.close_all()

        return super().submit(call)


def _run_for_ever(loop: asyncio.AbstractEventLoop) -> None:
    while True:
        # asyncio lets a node's sys.exit() stop the loop, which would strand every other thread.
        try:
            loop.run_forever()
        except (SystemExit, KeyboardInterrupt):
            continue


def _get_loop() -> asyncio.AbstractEventLoop:
    global _loop
    with _starting:
        if _loop is None:
            _loop = asyncio.new_event_loop()
            _loop.set_default_executor(_NodeExecutor(_NODE_THREADS, thread_name_prefix="node"))
            threading.Thread(target=_run_for_ever, args=[_loop], name="graphs", daemon=True).start()
        return _loop


class OutOfTime(Exception):
    """`wait_for` reached its limit. This is distinct from any TimeoutError that the work itself raises."""


def wait_for(work: Coroutine[Any, Any, T], *, seconds: float) -> T:
    """Run a coroutine from synchronous code. The limit holds even if a node is blocking the loop."""
    future = asyncio.run_coroutine_threadsafe(work, _get_loop())
    done = threading.Event()
    future.add_done_callback(lambda _: done.set())
    if not done.wait(seconds):
        future.cancel()
        raise OutOfTime
    return future.result()
