"""Storing a thread's state after it has run: its values, its reports, and a pause for each interrupt."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from django.db.models import Max
from django.utils import timezone

from ..core.access import threads_for
from ..dialects import MAPPED, REMAPPABLE, mapping_for, read_interrupt, says_no, why_too_large
from ..domain.reasking import Rerun, changed_fields
from ..domain.roles import OVERSEERS, STAFF
from ..domain.threads import Interrupt, ThreadState
from ..domain.values import storable
from ..models import UNDELIVERED, Notification, Pause, PauseStatus, Person, RunStatus, Thread, ThreadStatus, Trouble
from ..notifications.events import Event
from ..notifications.notify import announce
from .open_reviews import open_reviews
from .pauses import end_pause, supersede_undelivered, undelivered
from .reports import record_reports
from .requests.closing import close_request
from .run_terms import shown_at

GONE = "The agent no longer waits for this. It was answered elsewhere, or the thread has moved on."
FORK_STOPPED = "A fork stops for good at its first pause."
CHANGED = "The agent’s request changed after it was shown, so it must be reviewed again."


def digest_of(interrupt: Interrupt, thread: Thread) -> str:
    choices = [interrupt.answer_schema] if interrupt.answer_schema else []
    return thread.digest([interrupt.value, interrupt.response_schema, *choices])


def still_asks(interrupt: Interrupt, pause: Pause, thread: Thread, state: ThreadState) -> bool:
    """Whether the thread waits for what this pause showed, apart from times that its node has written afresh."""
    if digest_of(interrupt, thread) == pause.digest:
        return True
    if interrupt.is_breakpoint or not interrupt.is_rewritten:
        return False
    rerun = Rerun(state.checkpoint_at or pause.created_at, pause.created_at, timezone.now())
    return not changed_fields(shown_at(pause), interrupt.value, rerun, ignored=thread.build.settings.ignored_fields)


def without_passed_breakpoint(thread: Thread, state: ThreadState) -> ThreadState:
    """The state without a breakpoint that has already been passed.

    Passing a breakpoint writes no checkpoint if it follows the last node, or is a `Send` that gave no result.
    """
    stop = state.breakpoint
    questions = tuple(found for found in state.interrupts if not found.is_breakpoint)
    if not stop or (state.waits_at and not questions):
        return state
    passed = thread.pauses.filter(interrupt_id=stop.id, status=PauseStatus.APPLIED)
    return replace(state, interrupts=questions) if passed.exists() else state


def store_state(thread: Thread, state: ThreadState, steps: Sequence[str], *, now: datetime) -> None:
    """Make our rows agree with the graph's state. The caller has locked the thread, and saves it."""
    thread.values = state.values
    thread.updated_at = now
    thread.attempts = 0
    thread.retry_at = None
    thread.held_by = ""
    thread.misses = 0
    thread.position = state.position
    thread.waits_at = list(state.waits_at)
    thread.acting = ""
    thread.unfinished_steps = []
    state = without_passed_breakpoint(thread, state)
    if thread.trouble not in (Trouble.STALE, Trouble.PARKED):
        thread.trouble = ""
        thread.cause = ""
    record_reports(thread, state.values, now=now)
    if thread.status == ThreadStatus.CANCELLED:
        return
    if thread.runs.filter(status=RunStatus.QUEUED).exists():
        # That run is about to void these interrupts, so nobody should start on them.
        thread.status = ThreadStatus.QUEUED
        return
    still_open = _end_outdated_pauses(thread, state, now)
    for interrupt in state.interrupts:
        if interrupt.id not in still_open:
            _open_pause(thread, interrupt, state, steps, now)
    had_finished = thread.status == ThreadStatus.FINISHED
    thread.status = ThreadStatus.WAITING if state.interrupts else ThreadStatus.FINISHED
    if thread.outcome_unknown:
        thread.outcome_unknown = thread.pauses.filter(status__in=UNDELIVERED, reconciles=True).exists()
    if not state.interrupts:
        thread.trouble = ""
        thread.cause = ""
        thread.restored_from = None
        if not had_finished:
            announce_end(thread, now=now)
    elif thread.forked_from_id:
        # Nothing can ever answer a fork. Left waiting, it could be neither erased nor expired.
        supersede_undelivered(thread, FORK_STOPPED, now=now)
        thread.status = ThreadStatus.CANCELLED


def announce_end(thread: Thread, *, now: datetime) -> None:
    if thread.agent.is_external:
        close_request(thread, now=now)
    requester = thread.requested_by
    people = [requester] if requester and _can_open(requester, thread) else []
    ending = "has finished" if thread.status == ThreadStatus.FINISHED else "was cancelled"
    announce(Event.THREAD_FINISHED, f"{thread} of {thread.agent} {ending}.", about=thread, people=people, now=now)
    if requester and requester.role in STAFF and not people:  # They get no link, since it would lead nowhere.
        Notification.objects.create(person=requester, text=f"{thread}, which you requested, {ending}.", created_at=now)


def _can_open(person: Person, thread: Thread) -> bool:
    return person.is_active and person.role in OVERSEERS and threads_for(person).filter(pk=thread.pk).exists()


def _end_outdated_pauses(thread: Thread, state: ThreadState, now: datetime) -> set[str]:
    """End each pause that the thread no longer waits at as shown, and return the ids of the rest."""
    still_open = set()
    for pause in undelivered(thread.pk):
        interrupt = state.find(pause.interrupt_id)
        if interrupt is None:
            end_pause(pause, PauseStatus.SUPERSEDED, GONE, thread=thread, now=now)
        elif not still_asks(interrupt, pause, thread, state):
            end_as_stale(pause, thread, now=now)
        elif _has_new_mapping(interrupt, pause, thread):
            end_pause(pause, PauseStatus.STALE, "The agent’s answer mappings have changed.", thread=thread, now=now)
        else:
            still_open.add(pause.interrupt_id)
    return still_open


def _has_new_mapping(interrupt: Interrupt, pause: Pause, thread: Thread) -> bool:
    if pause.status != PauseStatus.WAITING or pause.dialect not in REMAPPABLE:
        return False
    return mapping_for(interrupt, thread.agent.answer_mappings_of(thread.version)) != pause.answer_mapping


def end_as_stale(pause: Pause, thread: Thread, *, now: datetime) -> None:
    """End a pause whose request has changed since it was shown."""
    if pause.status != PauseStatus.WAITING:
        thread.trouble = Trouble.STALE
        thread.cause = "A decision went stale: the request had changed. It has been asked again."
    end_pause(pause, PauseStatus.STALE, CHANGED, thread=thread, now=now)


def _open_pause(thread: Thread, interrupt: Interrupt, state: ThreadState, steps: Sequence[str], now: datetime) -> None:
    policy = thread.agent.policy
    assert policy is not None
    mapping = mapping_for(interrupt, thread.agent.answer_mappings_of(thread.version))
    dialect, proposals = read_interrupt(interrupt, mapping)
    latest = thread.pauses.filter(interrupt_id=interrupt.id).aggregate(revision=Max("revision"))["revision"]
    pause = Pause.objects.create(
        thread=thread,
        interrupt_id=interrupt.id,
        revision=(latest or 0) + 1,
        digest=digest_of(interrupt, thread),
        dialect=dialect,
        node=storable(interrupt.node),
        payload=None if why_too_large(interrupt) else interrupt.value,
        policy=policy,
        mapping=mapping.as_json() if mapping and dialect in MAPPED else None,
        checkpoint_id=state.checkpoint_id,
        can_say_no=all(says_no(dialect, proposal) for proposal in proposals),
        reconciles=any(proposal.reconciles for proposal in proposals),
        refusals_before=thread.refusals,
        created_at=now,
    )
    # A fork gets no reviews, so there is never a decision to deliver to it.
    if thread.forked_from_id is None:
        open_reviews(pause, proposals, values=state.values, last_message=interrupt.last_message, steps=steps, now=now)
