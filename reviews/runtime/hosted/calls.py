"""Making a call in a runner: serving its requests meanwhile, and stopping its code when that is due."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty
from typing import Any

from django.conf import settings

from ...domain.errors import describe_error
from ...models import Trouble
from ...runner.messages import Closed, Reply, Request, Result, Stopped
from ..base import Cancelled, LeaseLost, RunFailed, Unreachable
from .pools import Pool
from .runners import Session
from .storage import Storage

_PATIENCE_SECONDS = 1
"""How long stopped code has to end before its runner is given up."""


class RunnerEnded(Exception):
    """The runner ended with the call under way."""


class Withdrawn(Exception):
    """The call can do nothing more in this runner, and has done nothing that could not be done again."""


@dataclass
class OpenCall:
    """A call that has been sent. The thread that waits for it has given up its turn."""

    session: Session
    storage: Storage
    pool: Pool | None
    runs_nodes: bool
    should_move: Callable[[], bool]
    has_begun: bool = False
    """Whether the runner has asked for anything. No node can run before it has read a checkpoint."""
    _began_at: float = field(default_factory=time.monotonic)
    _delay_before: float = 0

    def result(self) -> Result:
        """Wait for the result. Whatever this raises, none of the thread's code is left running."""
        self._delay_before = self._delay()
        try:
            return self._wait()
        except (RunnerEnded, Withdrawn):
            raise
        except BaseException:
            self._stop()
            raise

    def _wait(self) -> Result:
        while True:
            match message := self._next(self._seconds_left()):
                case Result():
                    return message
                case Closed():  # Something that its graph's factory opened has failed since the last call.
                    raise Withdrawn
                case Request():
                    self.has_begun = True
                    self._serve(message)
            self._require_leave_to_go_on()

    def _next(self, seconds: float) -> Any:
        with suppress(Empty):
            return self.session.inbox.get(timeout=0 if self.session.runner.ending else max(0, seconds))
        if self.session.runner.ending:
            raise RunnerEnded
        return None

    def _delay(self) -> float:
        """For how long other threads' code has held the runner's event loop."""
        return sum(list(self.session.runner.blocked_seconds.values())) - self.session.blocked_seconds

    def _seconds_left(self) -> float:
        used = time.monotonic() - self._began_at - (self._delay() - self._delay_before)
        return float(settings.MEREHAVEN_TIME_LIMIT_SECONDS - used)

    def _require_leave_to_go_on(self) -> None:
        lease = self.storage.lease
        if lease and lease.is_lost:
            raise LeaseLost
        if lease and lease.is_cancelled and self.runs_nodes:
            raise Cancelled
        if self._seconds_left() <= 0:
            limit = settings.MEREHAVEN_TIME_LIMIT_SECONDS
            raise RunFailed(Trouble.TIME_LIMIT, f"The run passed its time limit of {limit} seconds.")
        is_the_cause = self.session.runner.pulse.blocking_session == self.session.number
        if not (self.has_begun and self.runs_nodes) and not is_the_cause and self.should_move():
            raise Withdrawn

    def _serve(self, request: Request) -> None:
        try:
            reply = Reply(request.number, self.storage.serve(request.method, request.arguments))
        except Unreachable as outage:
            self.session.runner.send(Reply(request.number, error=str(outage)))
            raise
        except Exception as error:  # Such as a value that the store cannot hold. The graph gets it, as it would.
            reply = Reply(request.number, error=describe_error(error))
        self.session.runner.send(reply)

    def _stop(self) -> None:
        """End the session's code. If there is any doubt, let the other runs reach a checkpoint, and kill the runner."""
        runner = self.session.runner
        self.session.stop()
        give_up_at = time.monotonic() + _PATIENCE_SECONDS
        with suppress(RunnerEnded):
            while True:
                message = self._next(0.05)
                if isinstance(message, Request):
                    self._serve_while_stopping(message)
                if isinstance(message, Stopped) and not runner.has_children():
                    if message.was_interrupted:
                        runner.retire()
                    return
                if self.pool and time.monotonic() > give_up_at:
                    self._give_up_the_runner(self.pool)

    def _serve_while_stopping(self, request: Request) -> None:
        """Store the result of a step that has just finished, but let no other begin."""
        if request.method == "put_writes" and self.storage.lease and not self.storage.lease.is_lost:
            with suppress(Unreachable):
                self._serve(request)
        else:
            self.session.runner.send(Reply(request.number, error="The run is being stopped."))

    def _give_up_the_runner(self, pool: Pool) -> None:
        runner = self.session.runner
        if not (self.storage.lease and self.storage.lease.is_cancelled):  # That is no fault of the runner's.
            pool.note(runner, f"was replaced, to be sure of stopping a run of “{self.session.agent}”.")
        if not runner.is_retired:
            runner.retire()
        others = [each for each in runner.open_sessions() if each.is_running]
        # They cannot reach a checkpoint while it is stopped code that holds the event loop.
        is_hopeless = runner.is_blocked and runner.pulse.blocking_session not in [each.number for each in others]
        if not others or is_hopeless:
            runner.kill()
