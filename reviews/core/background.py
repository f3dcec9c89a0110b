"""Enqueueing Celery tasks. The database already holds the work, so a lost message costs only a delay."""

import hashlib
import logging
import time
from datetime import datetime, timedelta
from uuid import UUID

from celery import current_app
from django.db import connection, transaction

from ..domain.errors import describe_error
from ..domain.versions import graph_key
from ..models import Agent, Precedence, Thread
from ..models.thread import THREAD_CHANNEL
from . import tracing

RUN = "reviews.run"
DELIVER = "reviews.deliver"
BATCH = "reviews.batch"
READ = "reviews.read"
POLL = "reviews.poll"
SEND = "reviews.send"
DRAW = "reviews.draw"
BEAT = "reviews.beat"

TASK_FOR = {Precedence.DELIVERY: DELIVER, Precedence.SINGLE: RUN, Precedence.BATCH: BATCH}
ENQUEUE_AGAIN_AFTER = timedelta(seconds=5)
_BACK_OFF_SECONDS = 3

logger = logging.getLogger(__name__)

_skip_until = 0.0


def queue_of(key: str) -> str:
    """The queue of one version of a hosted agent. Only the workers that have its project take from it."""
    return f"merehaven.{hashlib.sha256(key.encode()).hexdigest()[:16]}"


def _queue_for(agent: Agent, version: str) -> str | None:
    """Any worker can say of a version that is not available that its threads must wait."""
    if agent.is_hosted and agent.build_of(version).is_available:
        return queue_of(graph_key(agent.name, version))
    return None


def enqueue(task: str, *row_ids: UUID | str, agent: Agent | None = None, version: str = "") -> None:
    """Send a task once the transaction has committed, to a worker that has this `version` of any `agent` given."""
    queue = _queue_for(agent, version or agent.stable_version) if agent else None

    def send() -> None:
        global _skip_until
        # Skip a broker that has just failed, or a sweep would wait for it once for each task and delay deadlines.
        if time.monotonic() < _skip_until:
            return
        try:
            arguments = [str(row_id) for row_id in row_ids]
            headers = tracing.headers()
            current_app.send_task(task, arguments, queue=queue, headers=headers, retry=False, ignore_result=True)
        except Exception as error:  # Each broker has its own errors, and none may undo a committed change.
            _skip_until = time.monotonic() + _BACK_OFF_SECONDS
            logger.warning("The broker took no message; the sweeper will enqueue it again. %s", describe_error(error))

    transaction.on_commit(send)


def announce_work(thread: Thread) -> None:
    """Tell a worker that this thread has work. Whoever waits on a request is told too, and needs no worker."""
    if thread.agent.is_external:
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_notify(%s, %s)", [THREAD_CHANNEL, str(thread.pk)])
    task = TASK_FOR[Precedence(thread.precedence)]
    enqueue(task, thread.agent_id, thread.pk, agent=thread.agent, version=thread.version)


def wake(thread: Thread, precedence: Precedence, *, now: datetime) -> None:
    """Mark a new or a locked thread as having work, saving it. Work that it has already keeps its place."""
    thread.precedence = min(precedence, thread.precedence) if thread.wake_at else precedence
    thread.wake_at = min(thread.wake_at or now, now)
    thread.updated_at = now
    thread.save()
    announce_work(thread)
