"""Celery tasks. They carry ids only, and may be lost or repeated without harm."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from celery import current_task, shared_task
from structlog.contextvars import bind_contextvars, clear_contextvars

from .connections.poll import poll
from .core import background, tracing
from .models import Part
from .monitoring import heartbeats
from .notifications.senders import start_sender
from .threads.advance import advance

logger = logging.getLogger(__name__)


@contextmanager
def _observed(**ids: str) -> Iterator[None]:
    """Log and trace a task, under the id of the request that enqueued it."""
    name = current_task.name
    headers = current_task.request.headers or {}
    began = time.monotonic()
    bind_contextvars(**ids, **{key: headers[key] for key in headers.keys() & {"request_id"}})
    try:
        with tracing.span(name, "CONSUMER", parent=headers):
            yield
        logger.info("%s", name, extra={"duration_ms": round(1000 * (time.monotonic() - began))})
    except Exception:
        logger.exception("%s failed. The sweeper will enqueue it again.", name)
    finally:
        clear_contextvars()


@shared_task(name=background.RUN)
def run(thread_id: str) -> None:
    with _observed(thread_id=thread_id):
        advance(thread_id=UUID(thread_id))


@shared_task(name=background.DELIVER)
def deliver(thread_id: str) -> None:
    """Do the same as `run`, under a name that has its own worker threads, so that new runs cannot delay it."""
    with _observed(thread_id=thread_id):
        advance(thread_id=UUID(thread_id))


@shared_task(name=background.POLL)
def poll_server(server_id: str) -> None:
    poll(server_id=UUID(server_id))


@shared_task(name=background.SEND)
def send_message(dispatch_id: str) -> None:
    with _observed(message_id=dispatch_id):
        start_sender(dispatch_id=UUID(dispatch_id))


@shared_task(name=background.BEAT)
def beat() -> None:
    heartbeats.beat(Part.BROKER)
