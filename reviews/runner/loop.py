"""The event loop on which a runner runs graphs. There is one, because graphs keep async clients at module level."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from . import stopping
from .guard.line_tracer import traced_if_needed

P = ParamSpec("P")
T = TypeVar("T")

_MOST_THREADS = 10_000
"""So many that no node waits for a thread. They start as they are needed, and the limits on runs bound them."""


class _NodeExecutor(ThreadPoolExecutor):
    """Runs sync nodes and tools."""

    def __init__(self, after_each: Callable[[], None]) -> None:
        super().__init__(_MOST_THREADS, thread_name_prefix="node")
        self._after_each = after_each

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        tracing = traced_if_needed()

        def call() -> T:
            try:
                with tracing:
                    return fn(*args, **kwargs)
            finally:
                self._after_each()

        return super().submit(call)


def new_loop(*, after_each_call: Callable[[], None] = lambda: None) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    loop.set_default_executor(_NodeExecutor(after_each_call))
    stopping.track(loop)
    return loop


def run_for_ever(loop: asyncio.AbstractEventLoop) -> None:
    while True:
        # asyncio lets a node's sys.exit() stop the loop, which would strand every other thread.
        try:
            loop.run_forever()
        except (SystemExit, KeyboardInterrupt, stopping.Interrupted):
            continue


def is_running_here(loop: asyncio.AbstractEventLoop) -> bool:
    """Whether the caller is on this loop, which can then do nothing else while the caller waits."""
    try:
        return asyncio.get_running_loop() is loop
    except RuntimeError:
        return False
