"""Whether a request's answer may be taken now, and offering it to the agent once it may."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from ...domain.proposals import DecisionType
from ...domain.requests import Question
from ...domain.threads import Cancel, Resume
from ...domain.values import Json
from ...models import AgentRequest, Decision, Hold, Pause, PauseStatus, Review, Stage, Thread, ThreadStatus, Trouble
from ...notifications.events import Event
from ...notifications.notify import clear_notifications, tell_service
from ..clearance import hold, locking_thread_and_controls, may_continue, may_deliver
from ..deliver import cancel_for_rejection, mark_delivering, reply_to
from ..intake import store_state
from ..pauses import final_decisions
from .neglect import doubt_again, due_after_grace


@dataclass(frozen=True)
class Offer:
    pause: Pause
    decisions: list[Decision]


def question_of(thread: Thread) -> Question:
    return Question.model_validate(thread.values)


def answer_to(offer: Offer, thread: Thread) -> Json:
    """The dialect's resume value."""
    reply = reply_to(question_of(thread).interrupt(thread.agent.name), offer.pause, offer.decisions)
    assert isinstance(reply, Resume), "a rejection that cancels the thread is never offered"
    return reply.value


def clear_to_take(thread: Thread, *, now: datetime) -> Offer | None:
    """The answer that may be taken now, if any. The caller has locked the thread and the controls, and saves it.

    As before any delivery, this may hold the thread, ask its question again, or cancel it for a rejection.
    """
    _read_again_if_needed(thread, now)
    pause = thread.pauses.filter(status__in=[PauseStatus.READY, PauseStatus.APPLIED]).defer("payload").first()
    if pause is None or thread.status != ThreadStatus.WAITING:
        return None
    decisions = final_decisions(pause.pk)
    if thread.agent.stage == Stage.SHADOW and _has_released_sibling(thread):
        is_clear = hold(thread, Hold.STAGE, now)
    elif pause.status == PauseStatus.APPLIED:  # A manager has let another attempt have it.
        is_clear = _is_still_allowed(pause, thread, now) and may_continue(thread, now=now)
    else:
        is_clear = may_deliver(pause, [decision.review for decision in decisions], thread, now=now)
    if not is_clear:
        _read_again_if_needed(thread, now)
        return None
    thread.held_by = ""
    if isinstance(reply_to(question_of(thread).interrupt(thread.agent.name), pause, decisions), Cancel):
        mark_delivering(pause, decisions, thread, now=now)
        cancel_for_rejection(pause, thread, now=now)
        return None
    return Offer(pause, decisions)


def _has_released_sibling(thread: Thread) -> bool:
    """Whether a pause beside this one has had an approval. Even a no would let their step finish, and that one act."""
    request = thread.request
    siblings = AgentRequest.objects.filter(agent=thread.agent_id, resumes=request.resumes).exclude(resumes="")
    beside = siblings.filter(taken_at__gte=request.created_at).values("thread")
    sent = Review.objects.filter(pause__thread__in=beside, pause__status=PauseStatus.APPLIED, pause__told_no=False)
    return sent.exclude(result=DecisionType.REJECT).exists()


def _is_still_allowed(pause: Pause, thread: Thread, now: datetime) -> bool:
    if pause.expires_at and pause.expires_at <= now:
        doubt_again(thread, "It was allowed to try again, and did not come in time.", now=now)
        return False
    return True


def _read_again_if_needed(thread: Thread, now: datetime) -> None:
    """Open a new pause in place of one that has gone stale."""
    if thread.needs_reading and thread.status == ThreadStatus.WAITING:
        store_state(thread, question_of(thread).state(thread.agent.name), (), now=now)
    thread.needs_reading = False


def offer_answer(*, thread_id: UUID, now: datetime) -> None:
    """A worker's part in a request: once its answer may be taken, tell the service, and start waiting for it."""
    with locking_thread_and_controls(thread_id) as thread:
        request = AgentRequest.objects.filter(thread=thread)
        if clear_to_take(thread, now=now):
            tell_service(Event.REQUEST_DECIDED, f"The request of {thread} is decided.", thread=thread, now=now)
            request.filter(due_at=None).update(due_at=due_after_grace(now))
        elif thread.status == ThreadStatus.WAITING:  # The agent has nothing to take, so it is not late.
            request.update(due_at=None)
            if thread.trouble == Trouble.NOT_TAKEN:
                clear_trouble(thread, now=now)
        thread.wake_at = None
        thread.save()


def clear_trouble(thread: Thread, *, now: datetime) -> None:
    if thread.trouble:
        clear_notifications(thread, now=now)
    thread.trouble = ""
    thread.cause = ""
