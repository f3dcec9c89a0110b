"""Telling a worker that there is work. The database already says so: a lost ring costs only a delay."""

import logging
from datetime import datetime, timedelta
from uuid import UUID

from celery import current_app
from django.db import transaction

from ..domain.errors import describe_error
from ..models import Thread

RUN = "reviews.run"
DELIVER = "reviews.deliver"
POLL = "reviews.poll"
SEND = "reviews.send"

RING_AGAIN = timedelta(seconds=10)

logger = logging.getLogger(__name__)


def ring(task: str, row_id: UUID) -> None:
    def send() -> None:
        try:
            current_app.send_task(task, args=[str(row_id)], retry=False, ignore_result=True)
        except Exception as error:  # Each broker has its own errors, and none may undo a committed change.
            logger.warning("The broker took no message; the sweeper will ring again. %s", describe_error(error))

    transaction.on_commit(send)


def wake(thread: Thread, task: str, *, now: datetime) -> None:
    """Mark a locked thread as having work, saving it, and ring once that has committed."""
    thread.wake_at, thread.updated_at = now + RING_AGAIN, now
    thread.save()
    ring(task, thread.pk)
