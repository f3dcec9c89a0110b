import gc
import logging
import threading
import warnings
from typing import Any

from celery.apps.worker import install_worker_term_handler  # type: ignore[attr-defined]
from celery.exceptions import SecurityWarning
from celery.signals import worker_ready
from django.conf import settings
from django.db import Error, connection

from merehaven.celery import app
from merehaven.stack.lanes import Lanes
from reviews.management import base
from reviews.models import Part
from reviews.operations.heartbeats import beat
from reviews.queries.heartbeats import BEAT_SECONDS
from reviews.runtime import catalog, loading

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


class Command(base.Command):
    help = "Run graphs and deliver decisions. On SIGTERM it finishes those under way. `up` runs this."

    def handle(self, *args: Any, **options: Any) -> None:
        # Celery warns of root because of pickle, which this worker does not accept.
        warnings.filterwarnings("ignore", category=SecurityWarning)
        for source in catalog.sources().values():
            # On the main thread, where a graph's module may expect to be imported.
            try:
                loading.load(source)
            except loading.BrokenGraph as error:  # Its threads will say so; the other agents go on.
                logger.error("%s", error)
        gc.freeze()  # Or else each full collection walks all that has been imported, while every delivery waits.
        worker = app.Worker(
            pool_cls=Lanes,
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
        stopped = threading.Event()
        heart = threading.Thread(target=_beat_until, args=[stopped], name="heartbeat", daemon=True)
        heart.start()
        try:
            worker.start()
        finally:
            stopped.set()
            heart.join(2)
