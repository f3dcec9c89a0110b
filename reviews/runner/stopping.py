"""Ending one session's code while the others go on, and knowing for certain when it has ended.

Python can cancel a task, but cannot kill a thread. The most it can do is raise an exception there, which arrives
when the thread next runs Python. Whenever that leaves any doubt, the worker kills the whole runner.
"""

import asyncio
import ctypes
import functools
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

_LOOK_SECONDS = 0.02
_SIGNAL = signal.SIGUSR2

_known_threads: WeakSet[threading.Thread] = WeakSet()
"""Our own threads and those of executors: all in which a session's code cannot run unseen."""
_owners: WeakKeyDictionary[asyncio.Task[Any], "Activity"] = WeakKeyDictionary()
_owns_the_process = False


class Interrupted(BaseException):
    """Raised in a stopped run's code. `except Exception` does not catch it."""


class Activity:
    """The tasks and the executors' calls that one session has started, and that have yet to end."""

    def __init__(self, session: int, graph: str) -> None:
        self.session = session
        self.graph = graph
        self.tasks: set[asyncio.Task[Any]] = set()
        self.calls: set[Future[Any]] = set()
        self.is_stopping = False
        self.was_interrupted = False
        self._threads: set[int] = set()
        self._lock = threading.Lock()

    def call(self, work: Callable[[], Any]) -> Any:
        """Do the work on an executor's thread, where `stop` can reach it."""
        thread = threading.get_ident()
        token = CURRENT.set(self)
        try:
            with self._lock:
                if self.is_stopping:
                    raise Interrupted
                self._threads.add(thread)
            return work()
        finally:
            with self._lock:
                self._threads.discard(thread)
            CURRENT.reset(token)

    def stop(self, loop: asyncio.AbstractEventLoop, cancel: Callable[[], None]) -> bool:
        """Stop the session, and wait until all of it has ended. Returns whether nothing of it can be left elsewhere.

        `cancel` cancels its main task. Any that outlive that one are left, as a client that others share may own them.
        """
        has_cancelled = threading.Event()
        loop.call_soon_threadsafe(cancel)
        loop.call_soon_threadsafe(has_cancelled.set)
        with self._lock:
            self.is_stopping = True
            for thread in self._threads:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Interrupted))
                self.was_interrupted = True
        if _owns_the_process and owner_of(asyncio.current_task(loop)) is self:  # It may be blocking the loop.
            signal.pthread_kill(threading.main_thread().ident or 0, _SIGNAL)
        has_cancelled.wait()
        while self.tasks or self.calls:
            time.sleep(_LOOK_SECONDS)
        return not _owns_the_process or all(thread in _known_threads for thread in threading.enumerate())


CURRENT: ContextVar[Activity | None] = ContextVar("merehaven_activity", default=None)


def owner_of(task: asyncio.Task[Any] | None) -> Activity | None:
    return _owners.get(task) if task else None


def track(loop: asyncio.AbstractEventLoop) -> None:
    """From now on, note which session starts each task of this loop, and each call on any executor."""
    loop.set_task_factory(_new_task)
    _track_executors()


def _new_task(loop: asyncio.AbstractEventLoop, work: Any, /, **options: Any) -> asyncio.Task[Any]:
    task = asyncio.Task(work, loop=loop, **options)
    if activity := CURRENT.get():
        _owners[task] = activity
        activity.tasks.add(task)
        task.add_done_callback(activity.tasks.discard)
    return task


@functools.cache
def _track_executors() -> None:
    submit = ThreadPoolExecutor.submit

    def tracked(executor: ThreadPoolExecutor, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        activity = CURRENT.get()

        def call() -> Any:
            _known_threads.add(threading.current_thread())
            work = functools.partial(fn, *args, **kwargs)
            return activity.call(work) if activity else work()

        future = submit(executor, call)
        if activity:
            activity.calls.add(future)
            future.add_done_callback(activity.calls.discard)
        return future

    ThreadPoolExecutor.submit = tracked  # type: ignore[method-assign,assignment]


def own_the_process() -> None:
    """Say that this process does nothing else, and has its loop on the main thread, where a signal can unblock it."""
    global _owns_the_process
    _owns_the_process = True
    _known_threads.add(threading.main_thread())
    signal.signal(_SIGNAL, _on_signal)


def _on_signal(number: int, frame: object) -> None:
    activity = CURRENT.get()
    if activity and activity.is_stopping:
        activity.was_interrupted = True
        raise Interrupted


def start_own_thread(name: str, target: Callable[..., None], *arguments: object) -> None:
    thread = threading.Thread(target=target, args=arguments, name=name, daemon=True)
    _known_threads.add(thread)
    thread.start()
