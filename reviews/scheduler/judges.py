"""The scheduler's job for judges. Each scores on a thread of its own, so a slow model delays only its own scores."""

import logging
import threading
import time
from uuid import UUID

from django.db import OperationalError, connection
from django.db.models import Exists
from django.utils import timezone

from ..judge.record_trust import record_trust
from ..judge.score import score_some
from ..judge.tighten import tighten_waiting
from ..models import Judge, Stop

_REST_SECONDS = 3

logger = logging.getLogger(__name__)


class _Turn(threading.Thread):
    """One judge's turn at scoring. It is a daemon, so that a hung model cannot hold up a shutdown."""

    def __init__(self, judge: Judge) -> None:
        super().__init__(name="judge", daemon=True)
        self._judge = judge
        self.taken = 0

    def run(self) -> None:
        try:
            self.taken = score_some(self._judge, clock=timezone.now)
        except Exception:
            logger.exception("Judge %s could not take its turn.", self._judge.pk)
        finally:
            connection.close()


_turns: dict[UUID, _Turn] = {}
"""Those under way, by their judges' ids."""


def run_judges() -> float:
    """Start a turn for each judge that is on and is not in the middle of one. Returns the seconds to rest for."""
    # A backup can bring back a customer who has been erased since.
    restore_stop = Stop.objects.filter(follows_restore=True)
    for judge in Judge.objects.filter(~Exists(restore_stop), is_on=True).order_by("created_at"):
        _apply_trust(judge)
        if judge.pk not in _turns:
            turn = _Turn(judge)
            turn.start()
            _turns[judge.pk] = turn
    connection.close()  # Not held while waiting.
    taken = _wait_for_turns()
    return 0 if taken or _turns else _REST_SECONDS


def _apply_trust(judge: Judge) -> None:
    try:
        if record_trust(judge=judge, now=timezone.now()):
            tighten_waiting(judge=judge, now=timezone.now())
    except OperationalError:
        raise
    except Exception:  # It must not keep the others waiting.
        logger.exception("The trust in judge %s could not be worked out.", judge.pk)


def _wait_for_turns() -> int:
    """Wait a little for the turns under way. Returns how many proposals were taken by those that have ended."""
    until = time.monotonic() + _REST_SECONDS
    taken = 0
    for judge_id, turn in list(_turns.items()):
        turn.join(max(until - time.monotonic(), 0))
        if not turn.is_alive():
            taken += _turns.pop(judge_id).taken
    return taken
