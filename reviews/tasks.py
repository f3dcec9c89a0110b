"""Celery tasks. They carry ids only, and may be lost or repeated without harm."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

from celery import current_task, shared_task
from structlog.contextvars import clear_contextvars

from .attachments.pages import page_picture
from .connections.poll import poll
from .core import background, tracing
from .domain.errors import NotVisible
from .models import Part, Precedence
from .monitoring import heartbeats
from .notifications.senders import start_sender
from .runtime.hosted import history
from .threads.dispatch import dispatcher

logger = logging.getLogger(__name__)


@contextmanager
def _observed(**ids: str) -> Iterator[None]:
    name = current_task.name
    try:
        with tracing.task(name, current_task.request.headers or {}, **ids):
            yield
    except Exception:
        logger.exception("%s failed.", name)
    finally:
        clear_contextvars()


def _notice(precedence: Precedence, agent_id: str, thread_id: str | None) -> None:
    """Hand an agent's work to the dispatcher. The sweeper names no thread."""
    if thread_id:
        dispatcher().remember(UUID(thread_id), current_task.request.headers or {})
    dispatcher().notice(UUID(agent_id), precedence)


@shared_task(name=background.DELIVER)
def deliver(agent_id: str, thread_id: str | None = None) -> None:
    _notice(Precedence.DELIVERY, agent_id, thread_id)


@shared_task(name=background.RUN)
def run(agent_id: str, thread_id: str | None = None) -> None:
    _notice(Precedence.SINGLE, agent_id, thread_id)


@shared_task(name=background.BATCH)
def run_batch(agent_id: str, thread_id: str | None = None) -> None:
    _notice(Precedence.BATCH, agent_id, thread_id)


@shared_task(name=background.READ)
def read_history(request_id: str) -> None:
    with _observed():
        history.answer(UUID(request_id))


@shared_task(name=background.POLL)
def poll_server(server_id: str) -> None:
    poll(server_id=UUID(server_id))


@shared_task(name=background.SEND)
def send_message(dispatch_id: str) -> None:
    with _observed(message_id=dispatch_id):
        start_sender(dispatch_id=UUID(dispatch_id))


@shared_task(name=background.DRAW)
def draw_first_page(digest: str) -> None:
    """Have a file's first page ready for its reviewer. If this is lost, it is drawn when they ask for it."""
    with _observed(), suppress(NotVisible):
        page_picture(digest, 1)


@shared_task(name=background.BEAT)
def beat() -> None:
    heartbeats.beat(Part.BROKER)
