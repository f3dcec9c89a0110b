"""Delivering a decided pause, at most once and to no other pause. docs/architecture.md gives the protocol."""

from collections.abc import Sequence
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone
from structlog.contextvars import bind_contextvars

from ..domain.decisions import Submission
from ..domain.dialects import Answer, write_reply
from ..domain.proposals import DecisionType
from ..domain.threads import Attempt, Cancel, Interrupt, Proceed, Resume, ThreadState
from ..models import Decision, Pause, PauseStatus, Thread, Trouble
from ..models.compiled import compiled
from ..models.writes import update
from ..runtime.base import RunFailed, ThreadRunner
from .attempts import (
    close_down,
    coming_to_rest,
    count_retry,
    mark_running,
    require_same_graph,
    require_same_graph_to_go_on,
    tag_for,
)
from .clearance import may_begin, may_go_on, under_controls
from .intake import GONE, digest_of, go_stale, less_passed_breakpoint
from .pauses import end_pause, final_decisions

_SHADOW = Submission(type=DecisionType.REJECT, message="This agent is on trial, and may not act yet.")


def deliver(pause: Pause, thread: Thread, runner: ThreadRunner) -> None:
    """The caller holds the thread's run lock, and read the pause after taking it."""
    tag, sent = tag_for(pause, thread), False
    # Never settle a first attempt: that runs the node once more, and a payload with a timestamp
    # would be stale for ever.
    if pause.status == PauseStatus.DELIVERING:
        with under_controls(thread.pk) as locked:
            if not may_go_on(locked, now=timezone.now()):
                return
        require_same_graph_to_go_on(thread, runner)
        count_retry(thread)
        sent = runner.settle(Attempt(tag, pause.position, pause.interrupt_id))
    state = runner.state()
    require_same_graph(thread, state)
    decisions = final_decisions(pause.pk)
    bind_contextvars(review_id=",".join(str(decision.review_id) for decision in decisions))
    interrupt = state.find(pause.interrupt_id)
    if interrupt and not interrupt.is_breakpoint and less_passed_breakpoint(thread, state).breakpoint:
        if pause.status == PauseStatus.DELIVERING:
            raise RunFailed(Trouble.RAISED, "Sending this answer again would pass a breakpoint that nobody approved.")
        with coming_to_rest(thread.pk, runner, state):
            return  # The breakpoint gets its review, and this answer waits for it.
    if interrupt and digest_of(interrupt, thread) == pause.digest:
        if (reply := _begin(pause, decisions, interrupt, state)) is None:
            return
        runner.reply(interrupt, reply, tag=tag)
        state, interrupt, sent = runner.state(), None, True
    with coming_to_rest(thread.pk, runner, state) as locked:
        _read_again(pause)
        if pause.status not in (PauseStatus.READY, PauseStatus.DELIVERING):
            return
        if interrupt or _turned_down(decisions, state):
            go_stale(pause, locked, now=timezone.now())
        elif sent:
            end_pause(pause, PauseStatus.APPLIED, thread=locked, decisions=decisions, now=timezone.now())
        else:
            end_pause(pause, PauseStatus.SUPERSEDED, GONE, thread=locked, now=timezone.now())


def _read_again(pause: Pause) -> None:
    """What others may have changed while its thread's row was not locked."""
    [(pause.status, pause.refusals_before)] = _standing(pause.pk)


@compiled
def _standing(pause_id: UUID) -> QuerySet[Pause, tuple[str, int]]:
    return Pause.objects.filter(pk=pause_id).values_list("status", "refusals_before")


def _answer(decision: Decision, pause: Pause) -> Answer:
    submission = decision.delivered
    assert submission is not None, "the details of a live thread are never erased"
    is_replaced = pause.told_no and submission.type is not DecisionType.REJECT
    return Answer(str(decision.pk), _SHADOW if is_replaced else submission)


def _begin(
    pause: Pause, decisions: Sequence[Decision], interrupt: Interrupt, state: ThreadState
) -> Resume | Proceed | None:
    """Commit that the agent may act from now on, and return what to send it. None if there is nothing to send."""
    with under_controls(pause.thread_id) as thread:
        now = timezone.now()
        _read_again(pause)
        if pause.status == PauseStatus.READY:
            is_clear = may_begin(pause, [decision.review for decision in decisions], thread, now=now)
        else:  # Unless it is a second attempt, new input or a cancellation got there first.
            is_clear = pause.status == PauseStatus.DELIVERING and may_go_on(thread, now=now)
        if not is_clear:
            return None
        answers = [_answer(decision, pause) for decision in decisions]
        reply = write_reply(pause.dialect, interrupt, pause.policy.answer_mapping, answers)
        pause.status, pause.position, pause.begun_at = PauseStatus.DELIVERING, state.position, pause.begun_at or now
        update(pause, "status", "position", "begun_at", "told_no")
        mark_running(thread, now)
        if isinstance(reply, Cancel):
            end_pause(pause, PauseStatus.APPLIED, "The thread was cancelled.", thread=thread, now=now)
            close_down(thread, "A rejection cancelled the thread.", now=now)
            return None
    return reply


def _turned_down(decisions: Sequence[Decision], state: ThreadState) -> bool:
    """Whether the gate, running again, found that its action had changed, and asked afresh."""
    payloads = [found.value for found in state.interrupts if isinstance(found.value, dict)]
    return any(payload.get("refused") == str(decision.pk) for payload in payloads for decision in decisions)
