import logging
import signal
import threading
import time
from contextlib import suppress
from typing import Any

from django.db import Error, connection
from django.utils import timezone

from merehaven.stack.housekeeping import Housekeeping
from reviews.management import base
from reviews.models import Part
from reviews.monitoring.heartbeats import beat, beat_as_scheduler
from reviews.monitoring.queries.heartbeats import BEAT_SECONDS
from reviews.scheduler.sweep import sweep

_TICK_SECONDS = 1.5

logger = logging.getLogger(__name__)


class Command(base.Command):
    help = "Sweep for work that is due, and seal and check the log. Busy workers delay none of it. `up` runs this."

    def handle(self, *args: Any, **options: Any) -> None:
        stopping = threading.Event()
        next_beat = 0.0
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: stopping.set())
        Housekeeping(stopping).start()
        while not stopping.is_set():
            try:
                sweep(now=timezone.now())
                if time.monotonic() >= next_beat:  # Only after a sweep, so that one which is stuck shows.
                    beat_as_scheduler()
                    next_beat = time.monotonic() + BEAT_SECONDS
            except Exception as error:  # Most likely the database is restarting. The next tick tries again.
                logger.warning("The sweep failed with %s.", type(error).__name__, exc_info=error)
            finally:
                connection.close()
            stopping.wait(_TICK_SECONDS)
        with suppress(Error):
            beat(Part.SCHEDULER, has_stopped=True)
