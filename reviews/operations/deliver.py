"""Delivering a decided pause, at most once and to no other pause. docs/architecture.md gives the protocol."""

from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from ..domain.dialects import Answer, write_reply
from ..domain.threads import Attempt, Cancel, ThreadState
from ..models import Pause, PauseStatus, Thread
from ..runtime.base import ThreadRunner
from .attempts import close_down, coming_to_rest, count_retry, mark_running, require_same_graph, tag_for
from .intake import GONE, digest_of, go_stale
from .locks import lock_thread
from .pauses import end_pause, final_decisions


def deliver(pause: Pause, thread: Thread, runner: ThreadRunner) -> None:
    """The caller holds the thread's run lock, and read the pause after taking it."""
    tag, sent = tag_for(pause, thread), False
    # Never settle a first attempt: that runs the node once more, and a payload with a timestamp
    # would be stale for ever.
    if pause.status == PauseStatus.DELIVERING:
        count_retry(thread)
        sent = runner.settle(Attempt(tag, pause.position, pause.interrupt_id))
    state = runner.state()
    require_same_graph(thread, state)
    answers = _answers(pause)
    interrupt = state.find(pause.interrupt_id)
    if interrupt and digest_of(interrupt, thread) == pause.digest:
        reply = write_reply(pause.dialect, interrupt, pause.policy.answer_mapping, answers)
        if not _begin(pause, state, cancelling=isinstance(reply, Cancel)) or isinstance(reply, Cancel):
            return
        runner.reply(interrupt, reply, tag=tag)
        state, interrupt, sent = runner.state(), None, True
    with coming_to_rest(thread.pk, runner, state) as locked:
        pause.refresh_from_db(fields=["status"])
        if pause.status not in (PauseStatus.READY, PauseStatus.DELIVERING):
            return
        if interrupt or _turned_down(answers, state):
            go_stale(pause, locked, now=timezone.now())
        elif sent:
            end_pause(pause, PauseStatus.APPLIED, thread=locked, now=timezone.now())
        else:
            end_pause(pause, PauseStatus.SUPERSEDED, GONE, thread=locked, now=timezone.now())


def _answers(pause: Pause) -> list[Answer]:
    answers = []
    for decision in final_decisions(pause):
        submission = decision.submission
        assert submission is not None, "the details of a live thread are never erased"
        answers.append(Answer(str(decision.pk), submission))
    return answers


def _begin(pause: Pause, state: ThreadState, *, cancelling: bool) -> bool:
    """Commit that the agent may act from now on. False if new input or a cancellation got there first."""
    with transaction.atomic():
        thread, now = lock_thread(pause.thread_id), timezone.now()
        pause.refresh_from_db(fields=["status"])
        if pause.status not in (PauseStatus.READY, PauseStatus.DELIVERING):
            return False
        pause.status, pause.position, pause.begun_at = (
            PauseStatus.DELIVERING,
            state.position,
            pause.begun_at or now,
        )
        pause.save(update_fields=["status", "position", "begun_at"])
        mark_running(thread, now)
        if cancelling:
            end_pause(pause, PauseStatus.APPLIED, "The thread was cancelled.", thread=thread, now=now)
            close_down(thread, "A rejection cancelled the thread.", now=now)
    return True


def _turned_down(answers: Sequence[Answer], state: ThreadState) -> bool:
    """Whether the gate, running again, found that its action had changed, and asked afresh."""
    payloads = [found.value for found in state.interrupts if isinstance(found.value, dict)]
    return any(payload.get("refused") == answer.decision_id for payload in payloads for answer in answers)
