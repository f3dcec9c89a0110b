"""Ending a request whose answer was taken: on its agent's report, or on a person's finding."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from ...core import background
from ...core.receipts import append
from ...domain.steps import Finding
from ...domain.words import label
from ...models import AgentRequest, PauseStatus, Person, Precedence, ReceiptKind, Review, Thread, ThreadStatus
from ..intake import announce_end
from ..queries.attention import Remedy
from .closing import free_for_siblings
from .offer import clear_trouble
from .outcomes import reviews_in_doubt


def finish(thread: Thread, *, now: datetime) -> None:
    clear_trouble(thread, now=now)
    thread.status = ThreadStatus.FINISHED
    thread.restored_from = None
    thread.updated_at = now
    thread.save()
    announce_end(thread, now=now)


def settle(thread: Thread, remedy: Remedy, *, message: str, by: Person, now: datetime) -> None:
    """Record what a person found of an answer that was taken. The attempt that took it can no longer read it."""
    finding = Finding.ACTED if remedy is Remedy.IT_ACTED else Finding.DID_NOT_ACT
    details = {
        "change": remedy,
        "trouble": thread.trouble,
        "cause": thread.cause,
        "message": message,
        "finding": finding,
    }
    reviews: Sequence[Review | None] = reviews_in_doubt(thread) or (None,)
    for review in reviews:
        summary = f"{label(remedy)}: {thread}"
        append(ReceiptKind.INTERVENTION, summary, details, by=by, at=now, thread=thread, review=review)
    AgentRequest.objects.filter(thread=thread).update(attempt="")
    if remedy is not Remedy.LET_IT_TRY_AGAIN:
        finish(thread, now=now)
        return
    free_for_siblings(thread, now=now)
    pause = thread.pauses.get(status=PauseStatus.APPLIED)
    pause.expires_at = now + timedelta(minutes=pause.policy.approval_minutes)  # The leave lasts as an approval does.
    pause.save(update_fields=["expires_at"])
    clear_trouble(thread, now=now)
    thread.status = ThreadStatus.WAITING
    thread.retries += 1
    background.wake(thread, Precedence.DELIVERY, now=now)
