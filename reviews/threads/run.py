"""Running a thread for any reason other than a delivery."""

from django.utils import timezone

from ..domain.steps import RunTerms
from ..domain.threads import RunAttempt
from ..models import Run, RunKind, RunStatus, Thread, Trouble
from ..runtime.base import RunFailed, ThreadRunner
from .attempts import (
    attempt_tag,
    count_retry,
    finishing_work,
    mark_running,
    mark_running_again,
    require_same_graph,
    require_same_graph_to_continue,
)
from .clearance import locking_thread_and_controls, may_continue, may_run
from .run_terms import terms_for

_GOING_ON = (RunKind.CONTINUE, RunKind.ASK_AGAIN, RunKind.WAIVE)


def run(work: Run, thread: Thread, runner: ThreadRunner) -> None:
    """Perform a run, or finish one that was cut short. The caller took the lease, and only then read the run."""
    tag = attempt_tag(work, thread)
    done = False
    goes_on = work.kind in _GOING_ON
    if goes_on or work.status == RunStatus.BEGUN:
        with locking_thread_and_controls(thread.pk) as locked:
            is_clear = may_continue if goes_on else may_run
            if not is_clear(locked, now=timezone.now()):
                return
            if work.status == RunStatus.BEGUN:
                mark_running_again(locked)
    runner.follow(terms_for(thread, waives_questions=work.kind == RunKind.WAIVE) if goes_on else RunTerms())
    if goes_on or work.status == RunStatus.BEGUN:
        require_same_graph_to_continue(thread, runner)
    if work.status == RunStatus.BEGUN:
        count_retry(thread)
        done = runner.settle(RunAttempt(tag, work.position))
    elif not _begin(work, _position(thread, runner)):
        return
    if not done:
        _perform(work, runner, tag)
    state = runner.state()
    require_same_graph(thread, state)
    with finishing_work(thread.pk, runner, state):
        # The input stays until the thread is erased, so that an override can be exported with it.
        Run.objects.filter(pk=work.pk).update(status=RunStatus.DONE)


def _position(thread: Thread, runner: ThreadRunner) -> str:
    is_new = thread.graph_thread_id == str(thread.pk) and not thread.runs.exclude(status=RunStatus.QUEUED).exists()
    return "" if is_new else runner.state().position


def _begin(work: Run, position: str) -> bool:
    with locking_thread_and_controls(work.thread_id) as thread:
        if not may_run(thread, now=timezone.now()):
            return False
        begun = Run.objects.filter(pk=work.pk, status=RunStatus.QUEUED).update(
            status=RunStatus.BEGUN, position=position
        )
        if begun:
            mark_running(thread, timezone.now())
    return bool(begun)


def _perform(work: Run, runner: ThreadRunner, tag: str) -> None:
    match RunKind(work.kind):
        case RunKind.INPUT:
            runner.start(work.input, tag=tag)
        case RunKind.CONTINUE | RunKind.WAIVE:
            runner.carry_on(tag=tag)
        case RunKind.ASK_AGAIN:
            runner.ask_again(tag=tag)
        case RunKind.FORK:
            runner.fork(work.input["thread"], work.input["checkpoint"], work.input["changes"], tag=tag)


def read(thread: Thread, runner: ThreadRunner) -> None:
    """Store what a deploy, or another client of the Agent Server, has done to the thread."""
    state = runner.state()
    require_same_graph(thread, state)
    if state.error:
        raise RunFailed(Trouble.RAISED, state.error)
    with finishing_work(thread.pk, runner, state) as locked:
        # A change noticed during this reading calls for another.
        locked.needs_reading = locked.remote_updated_at != thread.remote_updated_at
