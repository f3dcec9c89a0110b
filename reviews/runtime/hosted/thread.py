"""A hosted thread as the worker sees it. Its graph is in a runner, and may move to another between two calls."""

import logging
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from queue import Empty
from typing import Any

from ...core import turns
from ...domain.schemas import ANY, inlined
from ...domain.steps import RunTerms
from ...domain.threads import Checkpoint, Edge, Interrupt, Proceed, Resume, RunAttempt, ThreadState
from ...domain.values import Json, JsonObject
from ...models import Trouble
from ...runner.messages import Call, Failure, Fault, GraphInfo, Opening, Result
from .. import draining
from ..base import (
    Cancelled,
    Drained,
    GraphChanged,
    MayHaveActed,
    QuestionPassedBy,
    RunFailed,
    TrialStopped,
    Unreachable,
)
from ..checkpoints import tables
from ..configfiles import Project
from . import fleet, spans
from .calls import OpenCall, RunnerEnded, Withdrawn
from .pools import CannotStart
from .runners import Session
from .storage import Storage

_MOST_CRASHES = 6

logger = logging.getLogger(__name__)


class HostedThread:
    def __init__(self, project: Project, opening: Opening, storage: Storage) -> None:
        assert not fleet.is_barred(), "this process must run no graph"
        self._project = project
        self._pool = fleet.pool_for(project) if project.python else None
        self._opening = opening
        self._agent = opening.source.name
        self._storage = storage
        self._session: Session | None = None
        self._terms = RunTerms()
        self._tokens: Counter[tuple[str, str]] = Counter()
        if storage.lease:
            storage.lease.on_change = self._nudge

    def follow(self, terms: RunTerms) -> None:
        self._terms = terms

    def tokens_used(self) -> Mapping[tuple[str, str], int]:
        return self._tokens

    def describe(self) -> GraphInfo:
        found: GraphInfo = self._call("describe")
        return found

    def state(self) -> ThreadState:
        state: ThreadState = self._call("state")
        return replace(state, interrupts=tuple(map(_with_whole_schemas, state.interrupts)))

    def history(self, limit: int) -> list[Checkpoint]:
        return list(self._call("history", limit))

    def edges(self) -> list[Edge]:
        return list(self._call("edges"))

    def nodes_run(self, limit: int) -> tuple[str, ...]:
        return tuple(self._storage.do(tables.nodes_run, limit))

    def start(self, value: Json, *, tag: str) -> None:
        self._run("start", value, tag)

    def reply(self, interrupt: Interrupt, reply: Resume | Proceed, *, tag: str) -> None:
        self._run("reply", interrupt.id, reply, tag)

    def settle(self, attempt: RunAttempt) -> bool:
        if self._storage.do(tables.written_by_others, attempt.position):
            cause = "Something other than Merehaven wrote to this thread while a run was unfinished."
            raise RunFailed(Trouble.WRITTEN_ELSEWHERE, cause)
        if self._storage.do(tables.position) == attempt.position:
            if not attempt.interrupt_id:
                return False
            # An approval whose edit was never stored must be sent again, not passed without it.
            if attempt.is_breakpoint and not self._storage.do(tables.has_writes, attempt.position):
                return False
        self._run("carry_on", attempt.tag, attempt.position if attempt.is_breakpoint else "")
        return True

    def carry_on(self, *, tag: str) -> None:
        self._run("carry_on", tag)

    def ask_again(self, *, tag: str) -> None:
        self._run("ask_again", tag)

    def fork(self, source_thread_id: str, checkpoint_id: str, changes: JsonObject, *, tag: str) -> None:
        self._storage.do(tables.copy_history, source_thread_id, checkpoint_id, tag)
        self._run("carry_on_changed", changes, tag)

    def close(self) -> None:
        self._leave()

    def _run(self, method: str, *arguments: object) -> None:
        with draining.running(self._drain, is_acting=self._terms.is_acting):
            self._call(method, *arguments, runs_nodes=True)
        if self._pool:
            self._pool.forget_crashes(self._opening.thread_id)

    def _call(self, method: str, *arguments: object, runs_nodes: bool = False) -> Any:
        with turns.waiting():
            result = None
            while result is None:
                with suppress(Withdrawn):
                    result = self._try(method, list(arguments), runs_nodes)
            if result.events:
                self._storage.serve("add_events", [result.events])
        self._tokens.update({(model, direction): count for model, direction, count in result.tokens})
        spans.trace(result.spans)
        if result.failure:
            raise self._error_for(result.failure)
        return result.value

    def _try(self, method: str, arguments: list[Any], runs_nodes: bool) -> Result:
        session = self._ready_session(runs_nodes)
        call = OpenCall(session, self._storage, self._pool, runs_nodes, should_move=lambda: not self._suits(session))
        with session.runner.lock:
            session.runner.send(
                Call(session.number, method, arguments, self._terms, None if session.is_open else self._opening)
            )
            session.is_open = session.is_running = True
        if runs_nodes and (draining.is_draining() or session.runner.is_retired):
            session.drain()
        try:
            result = call.result()
        except RunnerEnded:
            self._leave()
            raise self._crash(session) from None
        except BaseException:
            self._leave()
            raise
        session.is_running = False
        if result.failure:  # Its session may have ended with it.
            self._leave()
        return result

    def _ready_session(self, runs_nodes: bool) -> Session:
        """Get a session in a runner that is well and has imported its graphs."""
        while True:
            if runs_nodes and self._storage.lease and self._storage.lease.is_cancelled:
                raise Cancelled
            session = self._session
            if session and session.runner.ending and session.runner.ready is None:
                self._leave()
                raise _unreachable(CannotStart(self._project, session.runner.ending))
            if session and (session.is_drained or not self._suits(session)):
                self._leave()
            session = self._session = self._session or self._open()
            if session is None:
                time.sleep(0.2)
            elif session.runner.ready:
                return session
            else:
                with suppress(Empty):
                    session.inbox.get(timeout=1)

    def _open(self) -> Session | None:
        if self._pool is None:
            from .in_process import in_process_runner  # It imports LangGraph's runtime, which a worker may not need.

            return in_process_runner().open(self._agent)
        try:
            return self._pool.open(self._agent, self._opening.thread_id)
        except CannotStart as error:
            raise _unreachable(error) from None

    def _suits(self, session: Session) -> bool:
        return self._pool is None or self._pool.suits(session.runner, self._agent, self._opening.thread_id)

    def _leave(self) -> None:
        if self._session:
            self._session.close()
        self._session = None

    def _nudge(self) -> None:
        """Heed a change of the lease. If it is lost, our own thread may be stuck in a call to the database."""
        if session := self._session:
            if self._storage.lease and self._storage.lease.is_lost and session.is_running:
                session.has_lost_its_lease = True
                session.stop()
            session.nudge()

    def _drain(self) -> None:
        if session := self._session:
            session.drain()

    def _crash(self, session: Session) -> Exception:
        assert self._pool is not None
        crashes = self._pool.count_crash(self._opening.thread_id)
        if crashes >= _MOST_CRASHES:
            self._pool.forget_crashes(self._opening.thread_id)
            return RunFailed(
                Trouble.GAVE_UP, f"Gave up after its runner had ended {crashes} times: {session.runner.ending}"
            )
        return RunFailed(Trouble.RAISED, f"Its runner ended while it ran: {session.runner.ending}", transient=True)

    def _error_for(self, failure: Failure) -> Exception:
        if failure.frames:
            logger.warning("Thread %s of %s raised %s", self._opening.thread_id, self._agent, failure.frames)
        match Fault(failure.fault):
            case Fault.DRAINED:
                return Drained()
            case Fault.STEP_LIMIT:
                return RunFailed(Trouble.STEP_LIMIT, failure.text)
            case Fault.GRAPH_CHANGED:
                return GraphChanged(failure.text)
            case Fault.MAY_HAVE_ACTED:
                return MayHaveActed(failure.text)
            case Fault.NO_LONGER_ASKS:
                return QuestionPassedBy(failure.text, has_finished=failure.has_finished)
            case Fault.GATED:
                return TrialStopped(failure.text, may_ask=failure.may_ask)
            case Fault.RAISED:
                return RunFailed(Trouble.RAISED, failure.text, transient=failure.is_transient)


def _unreachable(error: CannotStart) -> Unreachable:
    return Unreachable(str(error), wait_seconds=10)


def _with_whole_schemas(interrupt: Interrupt) -> Interrupt:
    return replace(interrupt, state_keys={key: inlined(each) or ANY for key, each in interrupt.state_keys.items()})
