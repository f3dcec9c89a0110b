"""Enqueueing Celery tasks. The database already holds the work, so a lost message costs only a delay."""

import logging
import time
from datetime import datetime, timedelta
from uuid import UUID

from celery import current_app
from django.db import transaction

from ..domain.errors import describe_error
from ..models import Thread
from . import tracing

RUN = "reviews.run"
DELIVER = "reviews.deliver"
POLL = "reviews.poll"
SEND = "reviews.send"
BEAT = "reviews.beat"

ENQUEUE_AGAIN_AFTER = timedelta(seconds=5)
_BACK_OFF_SECONDS = 3

logger = logging.getLogger(__name__)

_skip_until = 0.0


def enqueue(task: str, *row_ids: UUID) -> None:
    def send() -> None:
        global _skip_until
        # Skip a broker that has just failed, or a sweep would wait for it once for each thread and delay deadlines.
        if time.monotonic() < _skip_until:
            return
        try:
            arguments = [str(row_id) for row_id in row_ids]
            current_app.send_task(task, arguments, headers=tracing.headers(), retry=False, ignore_result=True)
        except Exception as error:  # Each broker has its own errors, and none may undo a committed change.
            _skip_until = time.monotonic() + _BACK_OFF_SECONDS
            logger.warning("The broker took no message; the sweeper will enqueue it again. %s", describe_error(error))

    transaction.on_commit(send)


def wake(thread: Thread, task: str, *, now: datetime) -> None:
    """Mark a new or a locked thread as having work, saving it, and enqueue the task once that has committed."""
    thread.wake_at = now + ENQUEUE_AGAIN_AFTER
    thread.updated_at = now
    thread.save()
    enqueue(task, thread.pk)
