import logging
import signal
import threading
from typing import Any

from django.db import connection
from django.utils import timezone

from merehaven.stack.keeper import Keeper
from reviews.domain.errors import describe_error
from reviews.management import base
from reviews.operations.sweep import sweep

_TICK_SECONDS = 1.5

logger = logging.getLogger(__name__)


class Command(base.Command):
    help = "Sweep for work that is due, and seal and check the log. Busy workers delay none of it. `up` runs this."

    def handle(self, *args: Any, **options: Any) -> None:
        stopping = threading.Event()
        signal.signal(signal.SIGTERM, lambda *_: stopping.set())
        Keeper(stopping).start()
        while not stopping.is_set():
            try:
                sweep(now=timezone.now())
            except Exception as error:  # Most likely the database is restarting. The next tick tries again.
                logger.warning("The sweep failed. %s", describe_error(error))
            finally:
                connection.close()
            stopping.wait(_TICK_SECONDS)
