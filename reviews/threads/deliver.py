"""Delivering a decided pause, at most once and to no other pause. See docs/explanation/architecture.md."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from django.db.models import Q
from django.utils import timezone
from structlog.contextvars import bind_contextvars

from ..dialects import GATE, Answer, write_reply
from ..domain.decisions import Submission
from ..domain.proposals import DecisionType
from ..domain.reasking import WHOLE
from ..domain.threads import Cancel, Interrupt, Proceed, Reply, Resume, RunAttempt, ThreadState
from ..domain.words import listed, shorten
from ..models import Acting, Decision, Pause, PauseStatus, Thread, Trouble
from ..runtime.base import RunFailed, ThreadRunner
from .attempts import (
    attempt_tag,
    cancel_thread,
    count_retry,
    finishing_work,
    mark_running,
    mark_running_again,
    require_same_graph,
    require_same_graph_to_continue,
)
from .clearance import could_release_action, locking_thread_and_controls, may_continue, may_deliver
from .idempotency import key_for
from .intake import GONE, end_as_stale, still_asks, without_passed_breakpoint
from .pauses import end_pause, final_decisions
from .run_terms import terms_for

MAX_CHANGES = 3
_SHADOW = Submission(type=DecisionType.REJECT, message="This agent is on trial, and may not act yet.")


def deliver(pause: Pause, thread: Thread, runner: ThreadRunner) -> None:
    """Send a pause's decisions to its agent, and end the pause as applied, stale or superseded.

    The caller took the thread's lease, and only then read the pause.
    """
    tag = attempt_tag(pause, thread)
    sent = False
    if pause.status == PauseStatus.DELIVERING:  # An earlier attempt was cut short, and may have sent the answer.
        with locking_thread_and_controls(thread.pk) as locked:
            if not may_continue(locked, now=timezone.now()):
                return
            mark_running_again(locked)
        runner.follow(terms_for(locked))
        require_same_graph_to_continue(thread, runner)
        count_retry(thread)
        sent = runner.settle(RunAttempt(tag, pause.position, pause.interrupt_id))
    state = runner.state()
    require_same_graph(thread, state)
    decisions = final_decisions(pause.pk)
    bind_contextvars(review_id=",".join(str(decision.review_id) for decision in decisions))
    interrupt = state.find(pause.interrupt_id)
    if interrupt and not interrupt.is_breakpoint and without_passed_breakpoint(thread, state).breakpoint:
        _wait_for_breakpoint(pause, runner, state)
        return
    if interrupt and still_asks(interrupt, pause, thread, state):
        if (reply := _begin(pause, decisions, interrupt, state, runner)) is None:
            return
        runner.reply(interrupt, reply, tag=tag)
        state = runner.state()
        interrupt = None  # Answered. If it is still set below, the request has changed since it was shown.
        sent = True
    asked_instead = _asked_instead(pause, decisions, state) if sent else None
    if asked_instead and asked_instead.changed:
        _count_change(pause, asked_instead)
    with finishing_work(thread.pk, runner, state) as locked:
        _reload_status(pause)
        if pause.status not in (PauseStatus.READY, PauseStatus.DELIVERING):
            return
        if interrupt or asked_instead:
            end_as_stale(pause, locked, now=timezone.now())
        elif sent:
            end_pause(pause, PauseStatus.APPLIED, thread=locked, decisions=decisions, now=timezone.now())
        else:
            end_pause(pause, PauseStatus.SUPERSEDED, GONE, thread=locked, now=timezone.now())


def _wait_for_breakpoint(pause: Pause, runner: ThreadRunner, state: ThreadState) -> None:
    """Hold this answer back and open a review of the breakpoint beside it, which any resume would pass."""
    if pause.status == PauseStatus.DELIVERING:
        raise RunFailed(Trouble.RAISED, "Sending this answer again would pass a breakpoint that nobody approved.")
    with finishing_work(pause.thread_id, runner, state):
        pass


def _reload_status(pause: Pause) -> None:
    """Reload what others may have changed on the pause while its thread's row was not locked."""
    pause.status, pause.refusals_before = Pause.objects.values_list("status", "refusals_before").get(pk=pause.pk)


def answer_of(decision: Decision, pause: Pause) -> Answer:
    """What the agent is told of a decision. At the shadow stage that is always no."""
    submission = decision.delivered
    assert submission is not None, "the details of a live thread are never erased"
    is_replaced = pause.told_no and submission.type is not DecisionType.REJECT
    return Answer(
        str(decision.pk),
        _SHADOW if is_replaced else submission,
        reviewer=decision.person.username if pause.mapping and decision.person else "policy",
        time=decision.decided_at.isoformat(timespec="seconds"),
        idempotency_key=pause.idempotency_key,
    )


def _begin(
    pause: Pause, decisions: Sequence[Decision], interrupt: Interrupt, state: ThreadState, runner: ThreadRunner
) -> Resume | Proceed | None:
    """Commit that the agent may act from now on, and return what to send it. None if there is nothing to send."""
    with locking_thread_and_controls(pause.thread_id) as thread:
        now = timezone.now()
        reviews = [decision.review for decision in decisions]
        _reload_status(pause)
        if pause.status == PauseStatus.READY:
            is_clear = may_deliver(pause, reviews, thread, now=now)
        else:  # Either this is a second attempt, or new input or a cancellation has ended the pause.
            is_clear = pause.status == PauseStatus.DELIVERING and may_continue(thread, now=now)
        if not is_clear:
            return None
        if could_release_action(pause, reviews, thread):
            thread.acting = thread.acting or Acting.RECORDED
        mark_delivering(pause, decisions, thread, position=state.position, now=now)
        reply = reply_to(interrupt, pause, decisions)
        mark_running(thread, now)
        if isinstance(reply, Cancel):
            cancel_for_rejection(pause, thread, now=now)
            return None
    runner.follow(terms_for(thread))
    return reply


def mark_delivering(
    pause: Pause, decisions: Sequence[Decision], thread: Thread, *, position: str = "", now: datetime
) -> None:
    if pause.dialect == GATE and not pause.told_no and decisions[0].review.result != DecisionType.REJECT:
        pause.idempotency_key = pause.idempotency_key or key_for(decisions[0], thread)
    pause.status = PauseStatus.DELIVERING
    pause.position = position
    pause.begun_at = pause.begun_at or now
    pause.save(update_fields=["status", "position", "begun_at", "told_no", "idempotency_key"])


def reply_to(interrupt: Interrupt, pause: Pause, decisions: Sequence[Decision]) -> Reply:
    answers = [answer_of(decision, pause) for decision in decisions]
    return write_reply(pause.dialect, interrupt, pause.answer_mapping, answers)


def cancel_for_rejection(pause: Pause, thread: Thread, *, now: datetime) -> None:
    """End a delivery whose agent cannot be told no."""
    end_pause(pause, PauseStatus.APPLIED, "The thread was cancelled.", thread=thread, now=now)
    cancel_thread(thread, "A rejection cancelled the thread.", now=now)


def _asked_instead(pause: Pause, decisions: Sequence[Decision], state: ThreadState) -> Interrupt | None:
    """The interrupt that the node raised in place of taking this answer, or with which the gate refused it."""
    for found in state.interrupts:
        if pause.interrupt_id in found.withheld:
            return found
        if isinstance(found.value, dict) and found.value.get("refused") in [str(each.pk) for each in decisions]:
            return replace(found, changed=("action",))
    return None


def _count_change(pause: Pause, asked: Interrupt) -> None:
    """Note that the request changed. Raises RunFailed at every third change, since asking again might never end."""
    Pause.objects.filter(pk=pause.pk).update(had_changed=True)
    same_step = Pause.objects.filter(thread=pause.thread_id, checkpoint_id=pause.checkpoint_id, had_changed=True)
    # Each time that the gate refuses an answer, it asks under a new id.
    same_request = Q(node=pause.node) if asked.id != pause.interrupt_id else Q(interrupt_id=pause.interrupt_id)
    if same_step.filter(same_request).count() % MAX_CHANGES != 0:
        return
    names = ["the whole payload" if path == WHOLE else f"“{shorten(path, 60)}”" for path in asked.changed[:5]]
    cause = (
        f"“{pause.node}” has asked something else {MAX_CHANGES} times running, so no answer can reach it. "
        f"What changed: {listed(names, 'and')}. Its author can move that work to an earlier node or, if it is no "
        "part of the request, list it under “ignored_fields” in merehaven.json."
    )
    raise RunFailed(Trouble.KEEPS_CHANGING, cause)
