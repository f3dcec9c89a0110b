"""Sending messages to addresses outside the app: at least once, with retries, and with failures kept in sight."""

from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, F, Q, QuerySet

from ..domain.errors import Conflict
from ..domain.roles import ADMINS
from ..models import Address, Dispatch, Person, Stop
from ..outbound import PASSWORD_RESET, NotSent, transmit
from ..queries.access import one, require
from .notify import enqueue

WAITS = tuple(timedelta(seconds=seconds) for seconds in (5, 30, 120, 600, 1800, 3600, 3 * 3600, 6 * 3600))
_LEASE = timedelta(minutes=2)
TEST_EVENT = "test"


def unheld_dispatches() -> QuerySet[Dispatch]:
    """The messages that a restore's stop does not hold. Whoever is to lift it may first need a new password."""
    return Dispatch.objects.filter(Q(event=PASSWORD_RESET) | ~Exists(Stop.objects.filter(follows_restore=True)))


def send(*, dispatch_id: UUID, now: datetime) -> None:
    row = Dispatch.objects.filter(pk=dispatch_id)
    due = unheld_dispatches().filter(pk=dispatch_id, send_at__lte=now)
    # Taking it pushes it back, so that a second ring finds nothing due and a dead worker's is tried again.
    if not due.update(send_at=now + _LEASE, ring_at=now + _LEASE, attempts=F("attempts") + 1):
        return
    dispatch = row.select_related("address", "person").get()
    try:
        transmit(dispatch)
    except NotSent as failure:
        again_at = None if failure.is_final or dispatch.attempts > len(WAITS) else now + WAITS[dispatch.attempts - 1]
        row.update(send_at=again_at, ring_at=again_at, cause=str(failure))
    else:
        row.update(send_at=None, ring_at=None, sent_at=now, cause="")


def send_again(*, dispatch_id: UUID, by: Person, now: datetime) -> None:
    require(by, ADMINS)
    with transaction.atomic():
        dispatch = one(Dispatch.objects.select_for_update(no_key=True), dispatch_id)
        if dispatch.sent_at:
            raise Conflict("That message has been sent.")
        enqueue(dispatch, now=now)


def send_test(*, address: Address, by: Person, now: datetime) -> None:
    require(by, ADMINS)
    with transaction.atomic():
        enqueue(
            Dispatch(address=address, event=TEST_EVENT, text=f"{by} sent a test.", path="/", created_at=now), now=now
        )
