"""Taking a request's answer, which is its delivery, and withdrawing a request."""

from datetime import datetime
from uuid import UUID

from django.db import IntegrityError, transaction

from ...core.access import get_visible, requests_for
from ...core.locks import lock_thread
from ...core.messages import check_message
from ...core.receipts import append
from ...domain.errors import Conflict
from ...domain.proposals import DecisionType
from ...domain.values import require_exact
from ...models import AgentRequest, Hold, PauseStatus, Person, ReceiptKind, Thread, ThreadStatus
from ..attempts import cancel_thread
from ..clearance import locking_thread_and_controls
from ..deliver import mark_delivering
from ..pauses import end_pause, final_decisions
from .neglect import due_after_grace
from .offer import Offer, clear_to_take, clear_trouble
from .settle import finish

_HOLDS = {
    Hold.STOP: "the stop switch is on",
    Hold.STAGE: "nothing is delivered at the agent’s present stage",
    Hold.PARKED: "the agent keeps asking after automatic refusals, and a manager must let it go on",
}


def take(*, request_id: UUID, attempt: str, by: Person, now: datetime) -> tuple[Offer, Thread]:
    """Give the answer to this attempt, and never to another. The same attempt may ask for it again."""
    require_exact(attempt, field="attempt")
    request = get_visible(requests_for(by), request_id)
    with locking_thread_and_controls(request.thread_id) as thread:
        request.refresh_from_db()
        if thread.erased_at:
            raise Conflict("This request has been erased, and its answer with it.")
        if request.attempt == thread.digest(attempt):
            pause = thread.pauses.get(status=PauseStatus.APPLIED)
            return Offer(pause, final_decisions(pause.pk)), thread
        if offer := clear_to_take(thread, now=now):
            _hand_over(offer, request, thread, attempt, now)
        thread.save()
    if offer is None:  # Only now, so that a hold or a new review has been committed.
        raise Conflict(_why_not(thread))
    return offer, thread


def _hand_over(offer: Offer, request: AgentRequest, thread: Thread, attempt: str, now: datetime) -> None:
    request.attempt = thread.digest(attempt)
    request.taken_at = now
    request.is_under_way = True
    request.due_at = due_after_grace(now)
    try:
        request.save()
    except IntegrityError:
        raise Conflict("Another answer for the same thread has been taken, and not yet reported on.") from None
    pause = offer.pause
    if pause.status == PauseStatus.READY:
        mark_delivering(pause, offer.decisions, thread, now=now)
    end_pause(pause, PauseStatus.APPLIED, thread=thread, decisions=offer.decisions, now=now)
    clear_trouble(thread, now=now)
    thread.status = ThreadStatus.RUNNING
    thread.outcome_unknown = False
    thread.wake_at = None
    thread.updated_at = now
    is_refusal = pause.told_no or all(decision.type == DecisionType.REJECT for decision in offer.decisions)
    if is_refusal and not request.resumes:  # There is nothing to do with it, and so nothing to report.
        finish(thread, now=now)


def _why_not(thread: Thread) -> str:
    if thread.status == ThreadStatus.CANCELLED:
        return f"This request was withdrawn, so it has no answer. {thread.cause}"
    if thread.status != ThreadStatus.WAITING:
        return f"Another attempt has taken this answer, so do not act. {thread.cause}".strip()
    if thread.held_by:
        return f"The answer is held, because {_HOLDS[Hold(thread.held_by)]}."
    return "This request waits for a decision."


def withdraw(*, request_id: UUID, message: str, by: Person, now: datetime) -> None:
    """Withdraw a request whose answer nobody has taken. Asking again changes nothing."""
    check_message(message)
    request = get_visible(requests_for(by), request_id)
    with transaction.atomic():
        thread = lock_thread(request.thread_id)
        if thread.status == ThreadStatus.CANCELLED:
            return
        if thread.status != ThreadStatus.WAITING:
            raise Conflict("The answer has been taken, so the request cannot be withdrawn.")
        if thread.outcome_unknown:
            raise Conflict("This request is about an unknown outcome. A person must settle that first.")
        details = {"change": "cancel", "trouble": thread.trouble, "cause": thread.cause, "message": message}
        append(ReceiptKind.INTERVENTION, f"Withdraw: {thread}", details, by=by, at=now, thread=thread)
        cancel_thread(thread, f"{by} withdrew the request.", now=now)
