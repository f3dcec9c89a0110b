"""The connections that checkpoints, the store and thread locks use, apart from Django's own."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from django.conf import settings
from django.db import connection as django_connection
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.store.postgres import AsyncPostgresStore, PostgresStore
from psycopg import AsyncConnection
from psycopg.rows import DictRow, dict_row
from psycopg_pool import AsyncConnectionPool

from ..domain.errors import describe_error
from . import locks
from .base import Busy, Unreachable
from .loop import OutOfTime, wait_for

Connection = AsyncConnection[DictRow]
WAIT_SECONDS = 30

_pool: AsyncConnectionPool[Connection] | None = None
_store: AsyncPostgresStore | None = None


def _parameters() -> dict[str, Any]:
    given = django_connection.get_connection_params()
    ours = {name: value for name, value in given.items() if name not in ("context", "cursor_factory")}
    return ours | {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}


def set_up_tables() -> None:
    with psycopg.connect(**_parameters()) as connection:
        PostgresSaver(connection).setup()
        PostgresStore(connection).setup()


async def _check(connection: Connection) -> None:
    """Check a connection, and replace them all if it is dead. The pool would rest longer after each, and time out."""
    try:
        await AsyncConnectionPool.check_connection(connection)
    except psycopg.OperationalError:
        if _pool:
            await _pool.drain()
        raise


async def _keep_alive(connection: Connection) -> None:
    """Have PostgreSQL notice a machine that has vanished with a thread's lock. Its default takes over two hours."""
    for name, value in (("idle", 60), ("interval", 10), ("count", 6)):
        await connection.execute("SELECT set_config(%s, %s, false)", [f"tcp_keepalives_{name}", str(value)])


async def _get_pool() -> AsyncConnectionPool[Connection]:
    global _pool
    if _pool is None:
        _pool = AsyncConnectionPool(
            kwargs=_parameters(),
            min_size=1,
            # Each run and delivery holds one; the rest serve the store and readers.
            max_size=6 * settings.MEREHAVEN_WORKER_THREADS + 8,
            max_idle=60,
            timeout=10,
            reconnect_timeout=5,
            check=_check,
            configure=_keep_alive,
            open=False,
        )
    await _pool.open()
    return _pool


async def get_store() -> AsyncPostgresStore:
    global _store
    pool = await _get_pool()
    _store = _store or AsyncPostgresStore(pool)
    return _store


async def _acquire(lock_key: int | None) -> Connection:
    pool = await _get_pool()
    connection = await pool.getconn()
    try:
        if lock_key is not None:
            row = await (await connection.execute("SELECT pg_try_advisory_lock(%s) AS got", [lock_key])).fetchone()
            if not (row and row["got"]):
                raise Busy
    except BaseException as error:
        await _release(connection, reuse=isinstance(error, Busy))
        raise
    return connection


async def _release(connection: Connection, *, reuse: bool) -> None:
    try:
        if reuse and not connection.closed:
            await connection.execute("SELECT pg_advisory_unlock_all()")
        else:
            await connection.close()
    finally:
        await (await _get_pool()).putconn(connection)


@contextmanager
def borrow(*, lock: str | None = None) -> Iterator[Connection]:
    """Borrow a connection from the pool, with the named advisory lock if one is given. Raises Busy if it is taken.

    A run writes its checkpoints through this same connection, so a worker that loses the lock can write none.
    """
    key = None if lock is None else locks.lock_key(lock)
    try:
        connection = wait_for(_acquire(key), seconds=WAIT_SECONDS)
    except (psycopg.OperationalError, OutOfTime) as error:
        raise Unreachable(f"The database is out of reach ({describe_error(error)}).") from error
    reuse = False
    try:
        yield connection
        reuse = True
    finally:
        # After a failure a cancelled run may still hold the saver. Closing the connection fences it off.
        with suppress(psycopg.Error, OutOfTime):
            wait_for(_release(connection, reuse=reuse), seconds=WAIT_SECONDS)


def close() -> None:
    """Close this process's pool. The next use opens a new one."""

    async def shut() -> None:
        global _pool, _store
        pool = _pool
        _pool = None
        if _store and _store._task:  # The store has no close(), and its batching task would outlive the pool.
            _store._task.cancel()
            await asyncio.wait([_store._task])
        _store = None
        if pool:
            await pool.close()

    wait_for(shut(), seconds=WAIT_SECONDS)
