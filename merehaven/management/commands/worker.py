import functools
import gc
import logging
import os
import threading
import time
import warnings
from argparse import SUPPRESS, ArgumentParser
from contextlib import suppress
from importlib import import_module
from typing import Any

from celery.apps.worker import install_worker_term_handler  # type: ignore[attr-defined]
from celery.exceptions import SecurityWarning
from celery.signals import worker_ready, worker_shutting_down
from django.conf import settings
from django.db import Error, connection
from django.utils import timezone

from merehaven.celery import app
from merehaven.stack.limits import allow_many_files
from merehaven.stack.task_pool import PerTaskPool
from reviews.connections.register import register_hosted
from reviews.core.background import queue_of
from reviews.management import base
from reviews.models import Part
from reviews.monitoring.heartbeats import beat
from reviews.monitoring.queries.heartbeats import BEAT_SECONDS
from reviews.runtime import catalog, draining, leases
from reviews.runtime.agents import close_runtimes
from reviews.runtime.hosted import fleet

_RECORDING_SECONDS = 0.5
"""For a run that has just ended to store its result. If it cannot, the next worker finds it."""

logger = logging.getLogger(__name__)


def _beat_until(stopped: threading.Event) -> None:
    while True:
        has_stopped = stopped.is_set()
        try:
            beat(Part.WORKER, has_stopped=has_stopped)
        except Error:
            logger.warning("The database took no heartbeat.")
        finally:
            connection.close()
        if has_stopped:
            return
        stopped.wait(BEAT_SECONDS)


def _stop_runs(grace: float | None) -> None:
    """Let each run reach its next checkpoint. Past the grace period, wait only for those that act on an approval."""
    draining.drain()
    if grace is not None:
        time.sleep(grace)
        while draining.is_acting():
            time.sleep(0.1)
        time.sleep(_RECORDING_SECONDS)
        os._exit(0)  # Its runners are killed with it.


def _start_runners() -> None:
    """Have each project's graphs imported, so that no decision waits for that."""
    import_module("reviews.runtime.hosted.thread")
    for project in catalog.projects():
        if project.python:
            fleet.pool_for(project).keep_one_ready()
        else:
            import_module("reviews.runtime.hosted.in_process").load(project)


class Command(base.Command):
    help = "Run graphs and deliver decisions. On SIGTERM each run stops at its next checkpoint. `up` runs this."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--grace", type=float, help=SUPPRESS)

    def handle(self, *args: Any, grace: float | None, **options: Any) -> None:
        # Celery warns of root because of pickle, which this worker does not accept.
        warnings.filterwarnings("ignore", category=SecurityWarning)
        allow_many_files()
        _start_runners()
        if grace is None:  # Not under `up`, so this machine may have projects that `prepare` has never seen.
            register_hosted(now=timezone.now())
        with suppress(Error):
            leases.release_abandoned()
        connection.close()
        gc.freeze()  # Or else each full collection walks all that has been imported, while every delivery waits.
        worker = app.Worker(
            pool_cls=PerTaskPool,
            queues=[settings.CELERY_TASK_DEFAULT_QUEUE, *map(queue_of, catalog.sources())],
            concurrency=settings.MEREHAVEN_WORKER_THREADS,
            quiet=True,
            loglevel="WARNING",
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
            redirect_stdouts=False,
        )
        # Celery's own handler prints “Warm shutdown”, and no setting silences it.
        worker_ready.connect(lambda **_: install_worker_term_handler(worker, verbose=False), weak=False)
        stopper = functools.partial(threading.Thread, target=_stop_runs, args=[grace], name="stopper", daemon=True)
        worker_shutting_down.connect(lambda **_: stopper().start(), weak=False)
        stopped = threading.Event()
        heartbeat = threading.Thread(target=_beat_until, args=[stopped], name="heartbeat", daemon=True)
        heartbeat.start()
        try:
            worker.start()
        finally:
            stopped.set()
            heartbeat.join(2)
            close_runtimes()
