"""The scheduler's job for judges. It has a thread of its own, so that a slow model delays nothing but other scores."""

import logging

from django.db import OperationalError
from django.db.models import Exists
from django.utils import timezone

from ..judge.record_trust import record_trust
from ..judge.score import score_some
from ..judge.tighten import tighten_waiting
from ..models import Judge, Stop

_REST_SECONDS = 3

logger = logging.getLogger(__name__)


def run_judges() -> float:
    """Give each judge that is on one turn. Returns the seconds to rest for."""
    taken = 0
    # A backup can bring back a customer who has been erased since.
    restore_stop = Stop.objects.filter(follows_restore=True)
    judges = Judge.objects.filter(~Exists(restore_stop), is_on=True)
    for judge in judges.order_by("created_at"):
        try:
            if record_trust(judge=judge, now=timezone.now()):
                tighten_waiting(judge=judge, now=timezone.now())
            taken += score_some(judge, clock=timezone.now)
        except OperationalError:
            raise
        except Exception:  # It must not keep the others waiting.
            logger.exception("Judge %s could not take its turn.", judge.pk)
    return 0 if taken else _REST_SECONDS
