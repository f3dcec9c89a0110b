"""Sending messages to addresses outside the app: at least once, with retries, and with failures kept in sight."""

import time
from datetime import datetime, timedelta
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Exists, F, Q, QuerySet

from ..core.access import get_visible, require
from ..domain.errors import Conflict
from ..domain.roles import ADMINS
from ..models import Address, Dispatch, Person, Stop
from .addresses import deactivate_gone, end_wait, start_wait
from .notify import queue_message
from .outbound import PASSWORD_RESET, NotSent, ReceiverGone, transmit

WAITS = tuple(timedelta(seconds=seconds) for seconds in (5, 30, 120, 600, 1800, 3600, 3 * 3600, 6 * 3600))
LEASE = timedelta(minutes=2)


def due_dispatches(now: datetime) -> QuerySet[Dispatch]:
    """The messages to send now: not those that a restore's stop holds, nor those whose receiver has asked for time."""
    # Whoever is to lift that stop may first need a new password.
    is_unheld = Q(event=PASSWORD_RESET) | ~Exists(Stop.objects.filter(follows_restore=True))
    waiting = Address.objects.filter(wait_from__lte=now + LEASE, wait_until__gt=now)
    return Dispatch.objects.filter(is_unheld, send_at__lte=now).exclude(address__in=waiting)


def send(*, dispatch_id: UUID, now: datetime) -> None:
    """Make one attempt at the message, if it is due."""
    row = Dispatch.objects.filter(pk=dispatch_id)
    # Taking it pushes it back, so that a second task finds nothing due and a dead worker's is tried again.
    if not due_dispatches(now).filter(pk=dispatch_id).update(send_at=now + LEASE, attempts=F("attempts") + 1):
        return
    dispatch = row.select_related("address", "person").get()
    connection.close()  # A receiver that hangs must not keep one of the pool's connections.
    began = time.monotonic()
    try:
        transmit(dispatch)
    except NotSent as failure:
        _record_failure(dispatch, failure, now=now + timedelta(seconds=time.monotonic() - began))
    else:
        row.update(send_at=None, sent_at=now, cause="")


def _record_failure(dispatch: Dispatch, failure: NotSent, *, now: datetime) -> None:
    is_final = failure.is_final or dispatch.attempts > len(WAITS)
    with transaction.atomic():
        if dispatch.address and isinstance(failure, ReceiverGone) and deactivate_gone(dispatch.address, now=now):
            is_final = True
        if dispatch.address and failure.wait:
            start_wait(dispatch.address, min(failure.wait, max(WAITS)), now=now)
        again_at = None if is_final else now + WAITS[dispatch.attempts - 1]
        Dispatch.objects.filter(pk=dispatch.pk, sent_at=None).update(send_at=again_at, cause=str(failure))


def send_again(*, dispatch_id: UUID, by: Person, now: datetime) -> None:
    require(by, ADMINS)
    with transaction.atomic():
        if address := get_visible(Dispatch.objects.all(), dispatch_id).address:
            end_wait(address)
        dispatch = get_visible(Dispatch.objects.select_for_update(no_key=True), dispatch_id)
        if dispatch.sent_at:
            raise Conflict("That message has been sent.")
        queue_message(dispatch, now=now)


def send_test(*, address: Address, by: Person, now: datetime) -> None:
    require(by, ADMINS)
    with transaction.atomic():
        end_wait(address)
        message = Dispatch(address=address, event="test", text=f"{by} sent a test.", path="/", created_at=now)
        queue_message(message, now=now)
