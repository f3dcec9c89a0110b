"""Tracing sync nodes on an event loop that is not ours. A runner's own loop has an executor that does this."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from .line_tracer import traced_if_needed
from .step import CURRENT

T = TypeVar("T")


def install() -> None:
    """An async graph runs its sync nodes on the loop's executor, where the guard must watch them too."""
    submit = ThreadPoolExecutor.submit

    def traced(executor: ThreadPoolExecutor, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        if CURRENT.get() is None or not _is_on_a_loop():
            return submit(executor, fn, *args, **kwargs)
        tracing = traced_if_needed()

        def call() -> T:
            with tracing:
                return fn(*args, **kwargs)

        return submit(executor, call)

    ThreadPoolExecutor.submit = traced  # type: ignore[method-assign,assignment]


def _is_on_a_loop() -> bool:
    with suppress(RuntimeError):
        return asyncio.get_running_loop() is not None
    return False
