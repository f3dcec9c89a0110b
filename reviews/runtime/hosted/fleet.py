"""All the runners of this process, and the thread that watches them."""

import atexit
import logging
import threading
import time

from ..configfiles import Project
from .pools import CannotStart, Pool

_LOOK_SECONDS = 0.25

logger = logging.getLogger(__name__)

_lock = threading.Lock()
_pools: list[Pool] = []
_watcher: threading.Thread | None = None
_is_barred = False


def bar() -> None:
    """Say that this process must run no graph, as the web process must not."""
    global _is_barred
    _is_barred = True


def is_barred() -> bool:
    return _is_barred


def pool_for(project: Project) -> Pool:
    global _watcher
    with _lock:
        pool = next((each for each in _pools if each.project is project), None)
        if pool is None:
            pool = Pool(project)
            _pools.append(pool)
        if _watcher is None:
            _watcher = threading.Thread(target=_watch, name="runners", daemon=True)
            _watcher.start()
    return pool


def _watch() -> None:
    while True:
        time.sleep(_LOOK_SECONDS)
        for pool in list(_pools):
            try:
                pool.look()
            except CannotStart as error:
                logger.error("%s", error)
            except Exception:
                logger.exception("The runners of %s could not be looked after.", pool.project.name)


@atexit.register
def close() -> None:
    """End every runner."""
    while _pools:
        _pools.pop().close()
