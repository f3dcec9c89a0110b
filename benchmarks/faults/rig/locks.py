"""Which threads this worker is running, seen where it takes their locks. One control takes no lock."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from reviews.runtime import database

from ..shared_files import Safeguard, SharedFiles

current_thread: ContextVar[str] = ContextVar("current_thread", default="")
"""It follows a run onto the event loop, and into its nodes."""
running: list[str] = []


def install() -> None:
    borrow = database.borrow
    files = SharedFiles.from_environment()

    @contextmanager
    def borrow_in_view(*, lock: str | None = None, **options: Any) -> Iterator[database.Connection]:
        thread = (lock or "").removeprefix("thread:")
        token = current_thread.set(thread or current_thread.get())
        running.append(thread)
        try:
            with borrow(lock=None if files.orders().removed == Safeguard.LOCK else lock, **options) as connection:
                yield connection
        finally:
            running.remove(thread)
            current_thread.reset(token)

    database.borrow = borrow_in_view
