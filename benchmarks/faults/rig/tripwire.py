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
from ..switchboard import Switchboard, Wire
from .locks import current_thread, running

_CHANGES = re.compile(r"\s*(INSERT|UPDATE|DELETE|WITH\b.*\b(INSERT INTO|UPDATE \S+ SET|DELETE FROM))\b", re.I | re.S)
_PATIENCE_SECONDS = 3

_counts: dict[tuple[str, str], "count[int]"] = defaultdict(count)
_turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
_dying = threading.Lock()


def install() -> None:
    for name, what in (("aput", "checkpoint"), ("aput_writes", "task’s writes")):
        setattr(AsyncPostgresSaver, name, _around_saver(getattr(AsyncPostgresSaver, name), what))
    for owner, name, is_write in ((psycopg.Connection, "commit", _ends_one), (psycopg.Cursor, "execute", _is_one)):
        setattr(owner, name, _around_commit(getattr(owner, name), is_write))
    vars(hosted_thread)["save_note"] = _around_note(vars(hosted_thread)["save_note"])
    tally.add = _around_tally(tally.add)


def _ends_one(connection: psycopg.Connection[Any]) -> bool:
    return connection.info.transaction_status == TransactionStatus.INTRANS


def _is_one(cursor: psycopg.Cursor[Any], query: object = "", *_: object, **__: object) -> bool:
    """Outside a transaction, a statement is its own commit."""
    connection, text = cursor.connection, query.decode() if isinstance(query, bytes) else str(query)
    return connection.autocommit and not _ends_one(connection) and bool(_CHANGES.match(text))


def _armed() -> Wire | None:
    wire = Switchboard.inherited().wire() if current_thread.get() else None
    return wire if wire and wire.thread == current_thread.get() else None


def _is_fatal(wire: Wire, what: str) -> bool:
    Switchboard.inherited().append(f"{wire.name}.writes", what)
    return what == wire.what and next(_counts[wire.name, what]) == wire.nth


def _around_saver(write: Callable[..., Any], what: str) -> Callable[..., Any]:
    async def guarded(*args: Any, **options: Any) -> Any:
        if (wire := _armed()) is None:
            return await write(*args, **options)
        # The saver queues its writes too. Queuing them here makes “before” and “after” exact.
        async with _turns[wire.name]:
            if _is_fatal(wire, what):
                if wire.is_after:
                    await write(*args, **options)
                await asyncio.to_thread(_die, wire)
            return await write(*args, **options)

    return guarded


def _around_commit(write: Callable[..., Any], is_write: Callable[..., bool]) -> Callable[..., Any]:
    def guarded(*args: Any, **options: Any) -> Any:
        if is_write(*args, **options) and (wire := _armed()):
            what = f"{_writer()}’s {'commit' if is_write is _ends_one else 'statement'}"
            _die_if_due(wire, what, lambda: write(*args, **options))
        return write(*args, **options)

    return guarded


def _around_note(save_note: Callable[..., Future[None]]) -> Callable[..., Future[None]]:
    """The guard writes its notes on the saver's connection, so they queue with the saver's own writes."""

    async def write(*args: Any) -> None:
        await asyncio.wrap_future(save_note(*args))

    def guarded(saver: object, loop: asyncio.AbstractEventLoop, *args: Any) -> Future[None]:
        if _armed() is None:
            return save_note(saver, loop, *args)
        return asyncio.run_coroutine_threadsafe(_around_saver(write, "guard’s note")(saver, loop, *args), loop)

    return guarded


def _around_tally(add: Callable[[tally.Stage, Json], None]) -> Callable[..., None]:
    def guarded(stage: tally.Stage, args: Json) -> None:
        if wire := _armed():
            _die_if_due(wire, stage, lambda: add(stage, args))
        add(stage, args)

    return guarded


def _die_if_due(wire: Wire, what: str, write: Callable[[], object]) -> None:
    with _dying:  # Once the worker is dying, this thread writes nothing more.
        pass
    if _is_fatal(wire, what):
        if wire.is_after:
            write()
        _die(wire)


def _writer() -> str:
    try:
        get_config()
    except RuntimeError:
        return "Merehaven"
    return "bank"  # No other node has a database.


def _die(wire: Wire) -> None:
    """Other threads may finish first, so that each kill strikes only the place that it is counted for."""
    with _dying:
        give_up_at, board = time.monotonic() + _PATIENCE_SECONDS, Switchboard.inherited()
        while set(running) - {wire.thread} and time.monotonic() < give_up_at:
            time.sleep(0.005)
        board.put(f"{wire.name}.tripped", {"pid": os.getpid(), "at": time.time()})
        os.kill(os.getpid(), signal.SIGKILL)
