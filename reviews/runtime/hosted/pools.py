"""A project's runners: which one takes a run, and replacing one that crashes, blocks or grows.

Usually there is one. A graph that blocks the event loop, or that crashes its process, gets runners of its own for a
while. Threads that were in a crash are tried again in ever smaller company, so that only the guilty one gives up.
"""

import logging
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

from django.conf import settings

from ...domain.errors import Refusal
from ..configfiles import Project
from .process import ProcessRunner
from .runners import Lane, Runner, Session

_MOST_IN_A_LANE = 4
_COMPANY_AFTER_CRASHES = {1: 32, 2: 4, 3: 1}
_BLOCKING_ALLOWED_SECONDS = 3
_REMEMBERED_SECONDS = 600
_WITHOUT_A_LEASE_SECONDS = 3
_SPARE_KEPT_SECONDS = 30
_REST_AFTER_A_FAILED_START = 5
_IDLE_RETRY_SECONDS = 30

logger = logging.getLogger(__name__)


class CannotStart(Exception):
    def __init__(self, project: Project, cause: str) -> None:
        super().__init__(f"“{project.name}” cannot run on {project.python}: {cause}")


@dataclass(frozen=True)
class _Mark:
    count: int
    at: float


class Pool:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.runners: list[ProcessRunner] = []
        self.start_failure = ""
        """Why the latest runner could not start, until one does."""
        self.incidents: dict[str, float] = {}
        """What has gone wrong lately, and when."""
        self._lock = threading.RLock()
        self._keeps_one_ready = False
        self._is_closed = False
        self._failed_at = 0.0
        self._kept_apart: dict[str, float] = {}
        self._crashes: dict[str, _Mark] = {}
        """By thread."""
        self._first_memory: dict[ProcessRunner, int] = {}

    def keep_one_ready(self) -> None:
        self._keeps_one_ready = True
        with suppress(CannotStart):  # The health checks will say why.
            self.look()

    def open(self, agent: str, thread_id: str) -> Session | None:
        """Open a session in the best runner, starting one if need be. None if there is no room just now."""
        with self._lock:
            self._bury_the_dead()
            lane = self._lane_for(agent, thread_id)
            company = _COMPANY_AFTER_CRASHES.get(lane.crashes)
            in_lane = [each for each in self.runners if each.lane == lane and not each.is_retired]
            with_room = [each for each in in_lane if company is None or len(each.sessions) < company]
            runner = next((each for each in with_room if not each.is_stalled), None)
            if runner is None and len(in_lane) < _MOST_IN_A_LANE:
                runner = self._start(lane)
            return runner.open(agent) if runner else None

    def suits(self, runner: Runner, agent: str, thread_id: str) -> bool:
        is_well = not (runner.ending or runner.is_retired or runner.is_stalled)
        return is_well and runner.lane == self._lane_for(agent, thread_id)

    def _lane_for(self, agent: str, thread_id: str) -> Lane:
        if mark := self._crashes.get(thread_id):
            return Lane(agent, min(mark.count, max(_COMPANY_AFTER_CRASHES)))
        return Lane(agent) if agent in self._kept_apart else Lane()

    def _start(self, lane: Lane) -> ProcessRunner:
        if self._is_closed:
            raise CannotStart(self.project, "the worker is stopping.")
        if self.start_failure and time.monotonic() - self._failed_at < _REST_AFTER_A_FAILED_START:
            raise CannotStart(self.project, self.start_failure)
        try:
            runner = ProcessRunner(self.project, lane)
        except (OSError, Refusal) as error:
            self._note_failed_start(_why_it_cannot_be_run(error, self.project))
            raise CannotStart(self.project, self.start_failure) from None
        self.runners.append(runner)
        return runner

    def _note_failed_start(self, cause: str) -> None:
        self.start_failure = cause
        self._failed_at = time.monotonic()

    def count_crash(self, thread_id: str) -> int:
        with self._lock:
            count = self._crashes.get(thread_id, _Mark(0, 0)).count + 1
            self._crashes[thread_id] = _Mark(count, time.monotonic())
        return count

    def forget_crashes(self, thread_id: str) -> None:
        self._crashes.pop(thread_id, None)

    def note(self, runner: Runner, what: str) -> None:
        """Record an incident for the log and the health checks."""
        assert isinstance(runner, ProcessRunner)
        text = f"Runner {runner.pid} of “{self.project.name}” {what}"
        if text not in self.incidents:
            logger.warning("%s", text)
        self.incidents[text] = time.monotonic()

    def look(self) -> None:
        """Do what the runners' health calls for. It is called several times a second."""
        with self._lock:
            self._bury_the_dead()
            self._forget_what_is_old()
            for runner in self.runners:
                self._look_at(runner)
            is_rested = not self.start_failure or time.monotonic() - self._failed_at > _IDLE_RETRY_SECONDS
            if self._keeps_one_ready and is_rested and not self._shared():
                self._start(Lane())

    def _shared(self) -> list[ProcessRunner]:
        return [each for each in self.runners if each.lane == Lane() and not each.is_retired]

    def _look_at(self, runner: ProcessRunner) -> None:
        now = time.monotonic()
        if runner.ready is None:
            if now - runner.started_at > max(60, settings.MEREHAVEN_TIME_LIMIT_SECONDS) or runner.has_exited():
                runner.kill()
            return
        if runner not in self._first_memory:
            self.start_failure = ""
            self._first_memory[runner] = runner.memory()
        self._look_for_blocking(runner)
        if runner.sessions or now - runner.used_at < 1:
            self._look_for_growth(runner)
        is_spare = runner not in self._shared()[:1] and now - runner.used_at > _SPARE_KEPT_SECONDS
        if not runner.sessions and (runner.is_retired or is_spare or runner.is_stalled):
            runner.is_retired = True
            runner.kill()
        elif runner.sessions and (runner.has_exited() or _outlives_a_lease(runner)):
            runner.kill()
        elif _is_held_by_a_leftover(runner):
            self.note(runner, "was replaced, because a task that outlived its run has blocked it.")
            runner.kill()
        elif runner.is_stalled:
            runner.nudge_all()

    def _look_for_blocking(self, runner: ProcessRunner) -> None:
        for agent, seconds in list(runner.blocked_seconds.items()):
            is_blocking = runner.is_stalled and runner.pulse.blocked_by == agent
            if agent and seconds >= _BLOCKING_ALLOWED_SECONDS and (is_blocking or runner.lane == Lane()):
                self.note(runner, f"was blocked by “{agent}”, which makes a slow synchronous call in async code.")
                self._kept_apart[agent] = time.monotonic()
                if runner.lane == Lane():
                    _give_to(agent, runner)

    def _look_for_growth(self, runner: ProcessRunner) -> None:
        limit = settings.MEREHAVEN_RUNNER_MEMORY_MB
        if not runner.is_retired and runner.memory() - self._first_memory[runner] > limit * 10**6:
            self.note(runner, f"grew by more than MEREHAVEN_RUNNER_MEMORY_MB ({limit:,}), and was replaced.")
            runner.retire()

    def _bury_the_dead(self) -> None:
        for runner in [each for each in self.runners if each.ending]:
            self.runners.remove(runner)
            self._first_memory.pop(runner, None)
            if runner.ready is None:
                self._note_failed_start(runner.ending)
            elif not runner.was_killed:
                self._note_crash(runner)

    def _note_crash(self, runner: ProcessRunner) -> None:
        self.note(runner, f"crashed, and was replaced: {runner.ending}")
        if len(runner.agents_at_the_end) == 1:
            self._kept_apart |= dict.fromkeys(runner.agents_at_the_end, time.monotonic())

    def _forget_what_is_old(self) -> None:
        since = time.monotonic() - _REMEMBERED_SECONDS
        self.incidents = {text: at for text, at in list(self.incidents.items())[-20:] if at > since}
        self._kept_apart = {agent: at for agent, at in self._kept_apart.items() if at > since}
        self._crashes = {thread_id: mark for thread_id, mark in list(self._crashes.items()) if mark.at > since}

    def close(self) -> None:
        with self._lock:
            self._keeps_one_ready = False
            self._is_closed = True
            for runner in self.runners:
                runner.kill()
        while not all(runner.ending for runner in self.runners):
            time.sleep(0.01)


def _outlives_a_lease(runner: Runner) -> bool:
    """Whether code may still be running for a thread that another worker could soon take."""
    stopped = [each.stopped_at for each in runner.open_sessions() if each.has_lost_its_lease and each.stopped_at]
    return any(time.monotonic() - at > _WITHOUT_A_LEASE_SECONDS for at in stopped)


def _is_held_by_a_leftover(runner: Runner) -> bool:
    """Whether code that belongs to no run, and so has no time limit, has held the event loop for longer than one."""
    pulse = runner.pulse
    return pulse.blocked_for > settings.MEREHAVEN_TIME_LIMIT_SECONDS and pulse.blocking_session not in runner.sessions


def _give_to(agent: str, runner: Runner) -> None:
    """Leave a runner to one agent. The others' runs move at their next checkpoints."""
    runner.lane = Lane(agent)
    for session in runner.open_sessions():
        if session.agent != agent:
            session.drain()


def _why_it_cannot_be_run(error: Exception, project: Project) -> str:
    if isinstance(error, FileNotFoundError):
        return f"there is no {error.filename or project.python}. Check --python, or “python” in its merehaven.json."
    if isinstance(error, PermissionError):
        return f"its user may not use {error.filename or project.python}."
    return f"{error.strerror}." if isinstance(error, OSError) else str(error)
