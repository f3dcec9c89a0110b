"""A runner's sessions: one for each thread that its worker has open here."""

import asyncio
import logging
import threading
from contextlib import AsyncExitStack
from contextvars import Context

from . import stopping, watchdog, wire
from .graph_errors import frames_of
from .graphs.failures import failure_for
from .graphs.thread import GraphThread
from .link import Link, Worker
from .messages import Call, Close, Closed, Drain, Failure, Opening, Reply, Result, Stop, Stopped

logger = logging.getLogger("reviews.runner")


class Session:
    """All of a session is one task, because what a factory opens may have to be closed by the task that opened it."""

    def __init__(self, number: int, opening: Opening, link: Link, loop: asyncio.AbstractEventLoop) -> None:
        self._number = number
        self._link = link
        self._loop = loop
        self._resources = AsyncExitStack()
        self._task: asyncio.Task[None] | None = None
        self._is_in_call = False
        self._activity = stopping.Activity(number, opening.source.name)
        self.calls: asyncio.Queue[Call | None] = asyncio.Queue()
        self.thread = GraphThread(opening, Worker(link, number), loop, self._resources)

    def begin(self) -> None:
        stopping.CURRENT.set(self._activity)
        self._task = self._loop.create_task(self._serve())

    async def _serve(self) -> None:
        try:
            async with self._resources:
                while call := await self.calls.get():
                    await self._answer(call)
        except BaseException as error:  # From the factory's own tasks or its clean-up, or else it has been stopped.
            if self._activity.is_stopping:
                return
            if self._is_in_call:
                self._send_result(failure=failure_for(error))
            else:
                logger.warning("Closing the graph of %s raised %s", self._activity.graph, frames_of(error))
        self._link.send(Closed(self._number))

    async def _answer(self, call: Call) -> None:
        self._is_in_call = True
        self.thread.terms = call.terms
        try:
            self._send_result(await getattr(self.thread, call.method)(*call.arguments))
        except (Exception, SystemExit) as error:
            # LangGraph abandons a sync node when its sibling raises. Until that has ended, the run has not.
            while self._activity.calls:
                await asyncio.sleep(0.02)
            self._send_result(failure=failure_for(error))

    def _send_result(self, value: object = None, *, failure: Failure | None = None) -> None:
        tokens, spans = self.thread.callbacks.take_usage()
        self._link.send(Result(self._number, value, failure, tokens, spans, self.thread.events.take_unsent()))
        self._is_in_call = False

    def stop(self) -> None:
        if self._activity.stop(self._loop, self._cancel):
            self._link.send(Stopped(self._number, self._activity.was_interrupted))

    def _cancel(self) -> None:
        self.calls.put_nowait(None)  # In case a node swallows the cancellation.
        if self._task:
            self._task.cancel()


class Sessions:
    def __init__(self, link: Link, loop: asyncio.AbstractEventLoop) -> None:
        self._link = link
        self._loop = loop
        self._open: dict[int, Session] = {}
        self._has_work = threading.Event()
        stopping.start_own_thread("watchdog", watchdog.watch, link, loop, self._has_work)

    def receive(self, data: bytes) -> None:
        """Act on a message from the worker. It waits for nothing, so it works while the event loop is blocked."""
        match message := wire.unpack(data):
            case Reply():
                self._link.take(message)
            case Call():
                self._call(message)
            case Drain():
                self._open[message.session].thread.drain()
            case Stop():
                stopping.start_own_thread("stopper", self._open[message.session].stop)
            case Close():
                self._loop.call_soon_threadsafe(self._open.pop(message.session).calls.put_nowait, None)
                if not self._open:
                    self._has_work.clear()

    def _call(self, call: Call) -> None:
        if call.opening:
            session = Session(call.session, call.opening, self._link, self._loop)
            self._open[call.session] = session
            self._has_work.set()
            self._loop.call_soon_threadsafe(session.begin, context=Context())
        self._loop.call_soon_threadsafe(self._open[call.session].calls.put_nowait, call)
