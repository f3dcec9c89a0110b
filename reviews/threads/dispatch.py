"""A worker's dispatcher. Told that an agent has work, it takes leases on that agent's threads, and starts each.

Each run has an operating-system thread, which mostly waits. Deliveries have their own turns at the processor, so
nothing else can delay them. All other work shares two, and new threads are taken only when no run wants one.
"""

import logging
import threading
from collections import OrderedDict
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from uuid import UUID

from django.conf import settings
from django.db import Error
from django.utils import timezone

from ..core import background, tracing, turns
from ..models import Agent, Precedence, Thread
from ..runtime import draining, leases
from ..runtime.leases import HeldLease
from .advance import work_on
from .failures import look_later

_TAKEN_AT_ONCE = 8
_TURNS_FOR_THE_REST = 2
_RIGHT_OF_WAY_SECONDS = 0.3
_MOST_HEADERS = 10_000

logger = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self) -> None:
        rest = turns.Turns(_TURNS_FOR_THE_REST)
        self._turns = {
            Precedence.DELIVERY: turns.Turns(settings.MEREHAVEN_WORKER_THREADS),
            Precedence.SINGLE: rest,
            Precedence.BATCH: rest,
        }
        self._lock = threading.Lock()
        self._changed = {each: threading.Condition(self._lock) for each in Precedence}
        self._to_look_at: dict[Precedence, dict[UUID, None]] = {each: {} for each in Precedence}
        """Agents that may have work, in the order of their turns."""
        self._short_of_room: dict[UUID, set[Precedence]] = {}
        """By agent: the kinds of work that may be waiting for one of its runs to end."""
        self._headers: OrderedDict[UUID, Mapping[str, str]] = OrderedDict()
        """By thread: the headers of the message that announced its work."""
        self._running: set[threading.Thread] = set()
        for precedence in Precedence:
            threading.Thread(target=self._take_for_ever, args=[precedence], name="dispatcher", daemon=True).start()

    def notice(self, agent_id: UUID, precedence: Precedence) -> None:
        with self._lock:
            self._to_look_at[precedence][agent_id] = None
            self._changed[precedence].notify()

    def remember(self, thread_id: UUID, headers: Mapping[str, str]) -> None:
        with self._lock:
            self._headers[thread_id] = headers
            if len(self._headers) > _MOST_HEADERS:
                self._headers.popitem(last=False)

    def wait_for_runs(self) -> None:
        while running := list(self._running):
            running[0].join()

    def _take_for_ever(self, precedence: Precedence) -> None:
        agents = self._to_look_at[precedence]
        while True:
            with self._lock:
                self._changed[precedence].wait_for(lambda: agents)
                agent_id = next(iter(agents))
                del agents[agent_id]
            try:
                with turns.taking(self._turns[precedence], precedence):
                    self._take(agent_id, precedence)
            except Exception as error:  # Most likely the database is restarting.
                logger.warning("No work could be taken: %s. The sweeper will announce it again.", type(error).__name__)

    def _take(self, agent_id: UUID, precedence: Precedence) -> None:
        agent = Agent.objects.only("name", "declared", "server", "service").filter(pk=agent_id).first()
        if agent is None or draining.is_draining():
            return
        with self._lock:  # Before looking, so that a run which ends meanwhile has us look again.
            self._short_of_room.setdefault(agent_id, set()).add(precedence)
        taken, has_room = leases.take_due(agent, precedence, most=_TAKEN_AT_ONCE, now=timezone.now())
        for lease in taken:
            self._start(lease)
        if has_room:
            with self._lock:
                self._short_of_room.get(agent_id, set()).discard(precedence)
        if has_room and len(taken) == _TAKEN_AT_ONCE:
            self.notice(agent_id, precedence)

    def _start(self, lease: HeldLease) -> None:
        with self._lock:
            headers = self._headers.pop(lease.thread_id, {})
        thread = threading.Thread(target=self._run, args=[lease, headers], name="run", daemon=True)
        try:
            with self._lock:
                thread.start()
                self._running.add(thread)
        except RuntimeError:
            logger.warning("The system allows this worker no more threads, so a run must wait.")
            with suppress(Error):
                leases.release(lease)
                look_later(lease.thread_id)

    def _run(self, lease: HeldLease, headers: Mapping[str, str]) -> None:
        precedence = Precedence(lease.precedence)
        try:
            with self._right_of_way(precedence), turns.taking(self._turns[precedence], precedence):
                self._work_on(lease, headers)
        finally:
            with self._lock:
                self._running.discard(threading.current_thread())
                waiting = self._short_of_room.pop(lease.agent_id, set())
            for each in waiting:
                self.notice(lease.agent_id, each)

    def _right_of_way(self, precedence: Precedence) -> AbstractContextManager[None]:
        """Python runs one thread at a time, so other work would slow a delivery however many turns that had."""
        if precedence is Precedence.DELIVERY:
            return self._turns[Precedence.SINGLE].held_back(_RIGHT_OF_WAY_SECONDS)
        return nullcontext()

    def _work_on(self, lease: HeldLease, headers: Mapping[str, str]) -> None:
        name = background.TASK_FOR[Precedence(lease.precedence)]
        try:
            with tracing.task(name, headers, thread_id=str(lease.thread_id)):
                work_on(lease)
            # Work may have come just now, and its message have found the lease still held.
            due = Thread.objects.filter(pk=lease.thread_id, wake_at__lte=timezone.now())
            for precedence in due.values_list("precedence", flat=True):
                self.notice(lease.agent_id, Precedence(precedence))
        except Exception:
            logger.exception("%s failed. The sweeper will announce it again.", name)
            with suppress(Error):
                look_later(lease.thread_id)


_making = threading.Lock()
_dispatcher: Dispatcher | None = None


def dispatcher() -> Dispatcher:
    global _dispatcher
    with _making:
        _dispatcher = _dispatcher or Dispatcher()
        return _dispatcher
