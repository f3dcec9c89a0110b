"""Celery tasks. They carry ids only, and may be lost or repeated without harm."""

from uuid import UUID

from celery import shared_task
from django.utils import timezone

from .operations import doorbell
from .operations.advance import advance
from .operations.poll import poll
from .operations.send import send


@shared_task(name=doorbell.RUN)
def run(thread_id: str) -> None:
    advance(thread_id=UUID(thread_id))


@shared_task(name=doorbell.DELIVER)
def deliver(thread_id: str) -> None:
    """The same work as `run`. The name picks a lane that new threads cannot crowd."""
    advance(thread_id=UUID(thread_id))


@shared_task(name=doorbell.POLL)
def poll_server(server_id: str) -> None:
    poll(server_id=UUID(server_id))


@shared_task(name=doorbell.SEND)
def send_message(dispatch_id: str) -> None:
    send(dispatch_id=UUID(dispatch_id), now=timezone.now())
