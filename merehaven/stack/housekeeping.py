"""The scheduler's threads for the log, retention, figures and judges. None keeps the sweeper, or another, waiting."""

import logging
import math
import threading
import time
from collections.abc import Callable

from django.conf import settings
from django.db import connection
from django.utils import timezone

from reviews.audit.check_log import check_log
from reviews.audit.seal import has_unsealed, seal
from reviews.domain.errors import Refusal
from reviews.erasure.retention import apply_retention
from reviews.quality.override_alerts import watch_override_rates
from reviews.quality.recount import recount, recount_all
from reviews.releases.watch import watch_canaries
from reviews.scheduler.judges import run_judges
from reviews.scheduler.staffing import count_staffing

_SEAL_SECONDS = 2
_COUNT_SECONDS = _LOOK_SECONDS = 10
_PRUNE_SECONDS = _WATCH_SECONDS = 600
_LEAST_REST_SECONDS = 60
_REST_PER_SECOND_OF_WORK = 50

logger = logging.getLogger(__name__)


class Housekeeping:
    """Runs each job on a thread. The timetable is in memory, so no write to the database can put a check off."""

    def __init__(self, stopping: threading.Event) -> None:
        self._stopping = stopping
        self.is_check_due = threading.Event()
        self._refusal = ""
        self._look_at = 0.0
        self._recount_all_at = time.monotonic() + _COUNT_SECONDS  # Once, when the start is over.

    def start(self) -> None:
        # Daemons: each step is one transaction, so ending in the middle of it loses nothing.
        for job in (self.seal, self.check, self.prune, self.count, self.watch, count_staffing, run_judges):
            wake = self.is_check_due if job == self.check else self._stopping
            threading.Thread(target=self._repeat, args=(job, wake), name=job.__name__, daemon=True).start()

    def _repeat(self, job: Callable[[], float], wake: threading.Event) -> None:
        while not self._stopping.is_set():
            try:
                rest = job()
            except Exception as error:  # Most likely the database is restarting.
                rest = 5 * _SEAL_SECONDS
                if not self._stopping.is_set():
                    logger.warning(
                        "The scheduler could not %s: %s.", job.__name__, type(error).__name__, exc_info=error
                    )
            finally:
                connection.close()
            wake.wait(rest)

    def seal(self) -> float:
        """Seal new receipts. With none, it still looks now and then for damage or a new key."""
        if time.monotonic() < self._look_at and not has_unsealed():
            return _SEAL_SECONDS
        self._look_at = time.monotonic() + _LOOK_SECONDS
        try:
            seal(now=timezone.now())
            self._refusal = ""
        except Refusal as refusal:
            if str(refusal) != self._refusal:
                self._refusal = str(refusal)
                logger.error("Sealing has stopped. %s", refusal)
                self.is_check_due.set()
        return _SEAL_SECONDS

    def prune(self) -> float:
        return 1 if apply_retention(now=timezone.now()) else _PRUNE_SECONDS

    def count(self) -> float:
        began = time.monotonic()
        recount(now=timezone.now())
        watch_canaries(now=timezone.now())
        if began > self._recount_all_at:
            recount_all(now=timezone.now())
            self._recount_all_at = math.inf
        return min(max(_COUNT_SECONDS, (time.monotonic() - began) * _REST_PER_SECOND_OF_WORK), _LEAST_REST_SECONDS)

    def watch(self) -> float:
        watch_override_rates(now=timezone.now())
        return _WATCH_SECONDS

    def check(self) -> float:
        """Check the log: a small one every minute, and a large one as often as the setting says."""
        self.is_check_due.clear()
        began = time.monotonic()
        check_log(clock=timezone.now)
        rest = max(_LEAST_REST_SECONDS, (time.monotonic() - began) * _REST_PER_SECOND_OF_WORK)
        return float(min(rest, settings.MEREHAVEN_LOG_CHECK_SECONDS))
