"""Forking each worker from a parent that has done its imports, because a cold start takes seconds."""

import gc
import os
import signal
import sys
from importlib import import_module

from merehaven.celery import app
from reviews.runtime import catalog
from reviews.runtime.hosted import loading

from ..shared_files import SharedFiles

_IMPORTED_LATE = (
    "merehaven.management.commands.worker",
    "celery.worker.autoscale",
    "celery.worker.components",
    "celery.worker.consumer",
    "celery.worker.strategy",
    "merehaven.broker",
)


def fork_workers() -> None:
    """Fork a worker, and another whenever it is killed. This returns only in the new worker's process."""
    for name in _IMPORTED_LATE:
        import_module(name)
    app.loader.import_default_modules()
    for source in catalog.sources().values():
        loading.load(source)
    gc.freeze()
    while pid := os.fork():
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        if code != -signal.SIGKILL:
            sys.exit(code)
        SharedFiles.from_environment().put(f"{pid}.killed", True)
