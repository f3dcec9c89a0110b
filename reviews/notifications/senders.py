"""A worker's threads for sending messages. Each recipient has its own, so one that hangs delays no other."""

import logging
import threading
from collections import defaultdict
from contextvars import copy_context
from typing import NamedTuple
from uuid import UUID

from django.db import connection
from django.utils import timezone

from ..models import AddressKind, Dispatch
from ..runtime import draining
from .send import due_dispatches, send

_THREADS_FOR_A_URL = 4
_THREADS_FOR_A_MAILBOX = 1

logger = logging.getLogger(__name__)


class _Recipient(NamedTuple):
    address_id: UUID | None
    person_id: UUID | None


_lock = threading.Lock()
_senders: defaultdict[_Recipient, set[threading.Thread]] = defaultdict(set)


def start_sender(*, dispatch_id: UUID) -> None:
    """Start a thread that sends whatever is due to this message's recipient, unless enough are at it already."""
    found = Dispatch.objects.filter(pk=dispatch_id).values_list("address", "person", "address__kind").first()
    if found is None:
        return
    address_id, person_id, kind = found
    recipient = _Recipient(address_id, person_id)
    most = _THREADS_FOR_A_MAILBOX if person_id or kind == AddressKind.EMAIL else _THREADS_FOR_A_URL
    with _lock:
        if len(_senders[recipient]) < most:
            thread = threading.Thread(
                target=copy_context().run, args=[_send_due, recipient], name="sender", daemon=True
            )
            thread.start()
            _senders[recipient].add(thread)


def wait_for_senders() -> None:
    """Wait for the attempts that are under way, so that stopping a worker sends nothing twice."""
    with _lock:
        threads = [thread for each in _senders.values() for thread in each]
    for thread in threads:
        thread.join()


def _send_due(recipient: _Recipient) -> None:
    try:
        while not draining.is_draining():
            now = timezone.now()
            due = due_dispatches(now).filter(address=recipient.address_id, person=recipient.person_id)
            dispatch_id = due.order_by("send_at").values_list("pk", flat=True).first()
            if dispatch_id is None:
                return
            send(dispatch_id=dispatch_id, now=now)
    except Exception:
        logger.exception("A message could not be sent. The sweeper will enqueue it again.")
    finally:
        with _lock:
            _senders[recipient].discard(threading.current_thread())
        connection.close()
