"""Making a restored database safe to start. What the backup shows as waiting may have been done since."""

from datetime import UTC, datetime
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef

from ..controls.stop import stop
from ..core import background
from ..core.locks import lock_controls, lock_thread
from ..core.receipts import append
from ..dialects.native import Native
from ..domain.proposals import DecisionType
from ..models import (
    UNDELIVERED,
    Acting,
    ActorType,
    Decision,
    Dispatch,
    Lease,
    Pause,
    PauseStatus,
    Precedence,
    ReceiptKind,
    Server,
    Thread,
    ThreadStatus,
)
from ..notifications.outbound import PASSWORD_RESET
from .pauses import end_pause
from .requests.neglect import doubt_second_takes


def stop_after_restore(*, backup_id: UUID, made_at: datetime, lost_receipts: int, now: datetime) -> int:
    """Stop every agent, and put in doubt whatever was unfinished. Returns how many pauses are asked again."""
    backup = f"the backup of {made_at.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
    summary = f"Restored {backup}"
    details = {"change": "restored", "backup": backup_id, "made_at": made_at, "lost_receipts": lost_receipts}
    with transaction.atomic():
        lock_controls(to_change=True)
        _stop_every_agent(summary, now)
        append(ReceiptKind.CONTROL, summary, details, by=ActorType.OPERATOR, at=now)
        _mark_unfinished_threads(made_at)
        Lease.objects.all().delete()
        _forget_server_outages()
        _drop_password_resets()
        doubt_second_takes(now=now)
        return _ask_again(f"This may have been delivered since {backup}, so it is asked again.", now)


def _stop_every_agent(summary: str, now: datetime) -> None:
    """Add the restore's own stop, beside any that the backup holds."""
    message = f"{summary}. Find out what was done after that before lifting this stop."
    stop(agent=None, message=message, follows_restore=True, by=ActorType.OPERATOR, now=now)


def _mark_unfinished_threads(made_at: datetime) -> None:
    unfinished = Thread.objects.exclude(status__in=[ThreadStatus.FINISHED, ThreadStatus.CANCELLED])
    # One that an earlier restore marked has been in doubt since that earlier backup.
    unfinished.filter(restored_from=None).update(restored_from=made_at)
    Thread.objects.exclude(acting="").update(acting=Acting.UNRECORDED)


def _forget_server_outages() -> None:
    """Clear the Agent Servers' failures, which no poll could do while the stop is on. The next poll is a full one."""
    Server.objects.update(failures=0, cause="", audited_at=None)


def _drop_password_resets() -> None:
    """Delete the backup's unsent reset emails. The stop does not hold such emails, and nobody waits for these."""
    Dispatch.objects.filter(event=PASSWORD_RESET, sent_at=None).delete()


def _ask_again(cause: str, now: datetime) -> int:
    """End as stale each undelivered pause that could release an action twice, and have its thread read again.

    The gate's are left, since a second delivery carries the same idempotency key. An external agent may not use it.
    """
    releasing = Decision.objects.filter(review__pause=OuterRef("pk"), is_final=True).exclude(type=DecisionType.REJECT)
    pauses = Pause.objects.filter(Exists(releasing), status__in=UNDELIVERED)
    pauses = pauses.exclude(dialect=Native.name, thread__agent__service=None)
    found = list(pauses.defer("payload").order_by("thread", "created_at"))
    for pause in found:
        thread = lock_thread(pause.thread_id)
        end_pause(pause, PauseStatus.STALE, cause, thread=thread, now=now, by=ActorType.OPERATOR)
        thread.needs_reading = True
        background.wake(thread, Precedence.SINGLE, now=now)
    return len(found)
