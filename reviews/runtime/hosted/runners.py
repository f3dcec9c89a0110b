"""A runner as its worker sees it: where its messages go, and what is known of its health."""

import logging
import threading
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count
from queue import SimpleQueue
from typing import Any

from ...runner import wire
from ...runner.messages import Close, Drain, LogLine, Pulse, Ready, Reply, Request, Stop

_BLOCKED_SECONDS = 0.5
_SILENT_SECONDS = 2

_numbers = count(1)


@dataclass(frozen=True)
class Lane:
    """Whose runs a runner takes. The default is every graph of its project."""

    agent: str = ""
    crashes: int = 0
    """For threads that were running in this many crashes."""


@dataclass(eq=False)
class Session:
    """One thread, open in one runner."""

    runner: "Runner"
    agent: str
    number: int = field(default_factory=lambda: next(_numbers))
    inbox: SimpleQueue[Any] = field(default_factory=SimpleQueue)
    """The runner's messages, and None whenever there is a reason to look around."""
    is_open: bool = False
    """Whether the runner has been told of it."""
    is_running: bool = False
    """Whether it is in a call that could still reach a checkpoint."""
    is_drained: bool = False
    stopped_at: float | None = None
    has_lost_its_lease: bool = False
    blocked_seconds: float = 0
    """For how long its own code has held the event loop."""

    def nudge(self) -> None:
        self.inbox.put(None)

    def drain(self) -> None:
        """Have its run end at the next checkpoint."""
        with self.runner.lock:
            if self.is_open and not self.is_drained:
                self.runner.send(Drain(self.number))
            self.is_drained = True

    def stop(self) -> None:
        """Have its code ended now."""
        with self.runner.lock:
            if self.is_open and self.stopped_at is None:
                self.runner.send(Stop(self.number))
                self.stopped_at = time.monotonic()
            self.is_running = False

    def close(self) -> None:
        with self.runner.lock:
            if self.is_open:
                self.runner.send(Close(self.number))
            self.is_open = False
            self.runner.sessions.pop(self.number, None)
            self.runner.used_at = time.monotonic()


class Runner(ABC):
    def __init__(self, lane: Lane) -> None:
        self.lane = lane
        self.lock = threading.RLock()
        self.sessions: dict[int, Session] = {}
        self.ready: Ready | None = None
        self.ending = ""
        """Once none of its code can run: how it ended."""
        self.is_retired = False
        """Whether it takes no more work, and is to end once it has none."""
        self.started_at = self.used_at = self._heard_at = time.monotonic()
        self.pulse = Pulse()
        self.blocked_seconds: dict[str, float] = defaultdict(float)
        """For how long each graph has held the event loop, in all."""

    @abstractmethod
    def send(self, message: object) -> None: ...

    @abstractmethod
    def has_children(self) -> bool:
        """Whether its graphs have started processes, in which a stopped run's code could go on."""

    @abstractmethod
    def kill(self) -> None:
        """End all of its code, if that can be done. `ending` is set once it has ended."""

    def open(self, agent: str) -> Session:
        session = Session(self, agent)
        with self.lock:
            if not self.sessions:
                self._heard_at = time.monotonic()  # An idle runner sends no pulse.
            self.sessions[session.number] = session
        return session

    def open_sessions(self) -> list[Session]:
        return list(self.sessions.values())

    @property
    def is_stalled(self) -> bool:
        """Whether new work would have to wait: its event loop is held, or the whole process is."""
        is_silent = bool(self.sessions) and time.monotonic() - self._heard_at > _SILENT_SECONDS
        return self.ready is not None and (is_silent or self.is_blocked)

    @property
    def is_blocked(self) -> bool:
        return self.pulse.blocked_for >= _BLOCKED_SECONDS

    def retire(self) -> None:
        self.is_retired = True
        for session in self.open_sessions():
            session.drain()
        self.nudge_all()

    def nudge_all(self) -> None:
        for session in self.open_sessions():
            session.nudge()

    def receive(self, data: bytes) -> None:
        self._heard_at = time.monotonic()
        match message := wire.unpack(data):
            case Pulse():
                self._note(message)
            case LogLine():
                logging.getLogger(message.logger).log(message.level, "%s", message.message)
            case Ready():
                self.ready = message
                self.nudge_all()
            case _:
                if session := self.sessions.get(message.session):
                    session.inbox.put(message)
                elif isinstance(message, Request):
                    self.send(Reply(message.number, error="The run that asked has ended."))

    def _note(self, pulse: Pulse) -> None:
        if pulse.blocked_for >= _BLOCKED_SECONDS:
            goes_on = _BLOCKED_SECONDS <= self.pulse.blocked_for <= pulse.blocked_for
            seconds = pulse.blocked_for - (self.pulse.blocked_for if goes_on else 0)
            self.blocked_seconds[pulse.blocked_by] += seconds
            if session := self.sessions.get(pulse.blocking_session):
                session.blocked_seconds += seconds
        self.pulse = pulse
