"""Holding a thread just before or just after one of its writes, until the harness has killed a process."""

import time
from collections.abc import Callable
from typing import TypeVar

from ..shared_files import KillPoint, SharedFiles
from .running import current_thread

T = TypeVar("T")


def around(
    what: str, write: Callable[[], T], *, thread: str = "", before_holding: Callable[[], None] = lambda: None
) -> T:
    """Make a write, holding the thread on either side of it if that is its kill point."""
    files = SharedFiles.from_environment()
    point = files.kill_point(thread or current_thread.get())
    if point is None:
        return write()
    files.append(f"{point.name}.writes", what)
    if what != point.what or files.count(f"{point.name}.count") != point.nth + 1:
        return write()
    if point.is_after:
        result = write()
        before_holding()
        _hold(point, files)
        return result
    before_holding()
    _hold(point, files)
    return write()


def _hold(point: KillPoint, files: SharedFiles) -> None:
    files.put(f"{point.name}.reached", True)
    while not files.get(f"{point.name}.released"):
        time.sleep(0.2)
