"""The scheduler's job for staffing. It has a thread of its own, so that a long count delays no deadline."""

import time

from django.utils import timezone

from ..staffing.recount import recount_staffing
from ..staffing.weekly_summary import send_weekly_summaries

_LEAST_REST_SECONDS = 60
_REST_PER_SECOND_OF_WORK = 20
_LONGEST_REST_SECONDS = 300


def count_staffing() -> float:
    """Count the figures, and queue the weekly summaries that are due. Returns the seconds to rest for."""
    began = time.monotonic()
    now = timezone.now()
    recount_staffing(now=now)
    send_weekly_summaries(now=now)
    earned = (time.monotonic() - began) * _REST_PER_SECOND_OF_WORK
    return min(max(earned, _LEAST_REST_SECONDS), _LONGEST_REST_SECONDS)
