"""Killing this worker just before or just after one write of one thread."""

import asyncio
import os
import re
import signal
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future
from itertools import count
from typing import Any

import psycopg
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.config import get_config
from psycopg.pq import TransactionStatus

from reviews.runtime.hosted import thread as hosted_thread

from .. import tally
from ..record import Json
from ..shared_files import KillPoint, SharedFiles
from .locks import current_thread, running

_CHANGES = re.compile(r"\s*(INSERT|UPDATE|DELETE|WITH\b.*\b(INSERT INTO|UPDATE \S+ SET|DELETE FROM))\b", re.I | re.S)
_TIMEOUT_SECONDS = 3

_counts: dict[tuple[str, str], "count[int]"] = defaultdict(count)
_turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
_dying = threading.Lock()


def install() -> None:
    for name, what in (("aput", "checkpoint"), ("aput_writes", "task’s writes")):
        setattr(AsyncPostgresSaver, name, _around_saver(getattr(AsyncPostgresSaver, name), what))
    for owner, name, is_write in (
        (psycopg.Connection, "commit", _is_in_transaction),
        (psycopg.Cursor, "execute", _commits_a_write),
    ):
        setattr(owner, name, _around_commit(getattr(owner, name), is_write))
    vars(hosted_thread)["save_note"] = _around_note(vars(hosted_thread)["save_note"])
    tally.add = _around_tally(tally.add)


def _is_in_transaction(connection: psycopg.Connection[Any]) -> bool:
    return connection.info.transaction_status == TransactionStatus.INTRANS


def _commits_a_write(cursor: psycopg.Cursor[Any], query: object = "", *_: object, **__: object) -> bool:
    """Whether this statement commits a write, as one does by itself outside a transaction."""
    connection = cursor.connection
    text = query.decode() if isinstance(query, bytes) else str(query)
    return connection.autocommit and not _is_in_transaction(connection) and bool(_CHANGES.match(text))


def _kill_point() -> KillPoint | None:
    point = SharedFiles.from_environment().kill_point() if current_thread.get() else None
    return point if point and point.thread == current_thread.get() else None


def _is_fatal(point: KillPoint, what: str) -> bool:
    SharedFiles.from_environment().append(f"{point.name}.writes", what)
    return what == point.what and next(_counts[point.name, what]) == point.nth


def _around_saver(write: Callable[..., Any], what: str) -> Callable[..., Any]:
    async def guarded(*args: Any, **options: Any) -> Any:
        if (point := _kill_point()) is None:
            return await write(*args, **options)
        # The saver queues its writes too. Queuing them here makes “before” and “after” exact.
        async with _turns[point.name]:
            if _is_fatal(point, what):
                if point.is_after:
                    await write(*args, **options)
                await asyncio.to_thread(_die, point)
            return await write(*args, **options)

    return guarded


def _around_commit(write: Callable[..., Any], is_write: Callable[..., bool]) -> Callable[..., Any]:
    def guarded(*args: Any, **options: Any) -> Any:
        if is_write(*args, **options) and (point := _kill_point()):
            what = f"{_writer()}’s {'commit' if is_write is _is_in_transaction else 'statement'}"
            _die_if_due(point, what, lambda: write(*args, **options))
        return write(*args, **options)

    return guarded


def _around_note(save_note: Callable[..., Future[None]]) -> Callable[..., Future[None]]:
    """Wrap the guard's notes. They are written on the saver's connection, so they queue with its own writes."""

    async def write(*args: Any) -> None:
        await asyncio.wrap_future(save_note(*args))

    def guarded(saver: object, loop: asyncio.AbstractEventLoop, *args: Any) -> Future[None]:
        if _kill_point() is None:
            return save_note(saver, loop, *args)
        return asyncio.run_coroutine_threadsafe(_around_saver(write, "guard’s note")(saver, loop, *args), loop)

    return guarded


def _around_tally(add: Callable[[tally.Stage, Json], None]) -> Callable[..., None]:
    def guarded(stage: tally.Stage, args: Json) -> None:
        if point := _kill_point():
            _die_if_due(point, stage, lambda: add(stage, args))
        add(stage, args)

    return guarded


def _die_if_due(point: KillPoint, what: str, write: Callable[[], object]) -> None:
    with _dying:  # Once the worker is dying, this thread writes nothing more.
        pass
    if _is_fatal(point, what):
        if point.is_after:
            write()
        _die(point)


def _writer() -> str:
    try:
        get_config()
    except RuntimeError:
        return "Merehaven"
    return "bank"  # No other node has a database.


def _die(point: KillPoint) -> None:
    """Kill this worker. Other threads may finish first, so that a kill strikes only the place it is counted for."""
    with _dying:
        give_up_at = time.monotonic() + _TIMEOUT_SECONDS
        files = SharedFiles.from_environment()
        while set(running) - {point.thread} and time.monotonic() < give_up_at:
            time.sleep(0.005)
        files.put(f"{point.name}.reached", {"pid": os.getpid(), "at": time.time()})
        os.kill(os.getpid(), signal.SIGKILL)
