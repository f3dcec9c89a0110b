"""The connections that checkpoints and the store use. LangGraph's classes cannot use Django's."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from django.conf import settings
from django.db import connection as django_connection
from psycopg.rows import DictRow, dict_row
from psycopg_pool import ConnectionPool

Connection = psycopg.Connection[DictRow]

# It is made here, and not in a migration, because it follows LangGraph's table.
_EMBEDDINGS = """
    CREATE TABLE IF NOT EXISTS store_embeddings (
        prefix text, key text, digest text NOT NULL, index_name text NOT NULL, fields text[], vectors real[] NOT NULL,
        PRIMARY KEY (prefix, key), FOREIGN KEY (prefix, key) REFERENCES store ON DELETE CASCADE)
"""

_opening = threading.Lock()
_pool: ConnectionPool[Connection] | None = None


def _parameters() -> dict[str, Any]:
    given = django_connection.get_connection_params()
    ours = {name: value for name, value in given.items() if name not in ("context", "cursor_factory")}
    return ours | {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}


def connect() -> Connection:
    """Open a connection that is in no pool, for a lock or for listening."""
    direct: Connection = psycopg.connect(**_parameters())
    # Have PostgreSQL notice a machine that has vanished with a lock. Its default takes over two hours.
    for name, value in (("idle", 30), ("interval", 10), ("count", 3)):
        direct.execute("SELECT set_config(%s, %s, false)", [f"tcp_keepalives_{name}", str(value)])
    return direct


def lock_key(name: str) -> int:
    """The key of an advisory lock."""
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)


def set_up_tables() -> None:
    from langgraph.checkpoint.postgres import PostgresSaver
    from langgraph.store.postgres import PostgresStore

    with connect() as direct:
        PostgresSaver(direct).setup()
        PostgresStore(direct).setup()
        direct.execute(_EMBEDDINGS)


def _get_pool() -> ConnectionPool[Connection]:
    global _pool
    with _opening:
        _pool = _pool or ConnectionPool(
            kwargs=_parameters(),
            min_size=1,
            max_size=settings.MEREHAVEN_WORKER_THREADS + 8,
            max_idle=60,
            timeout=2,
            reconnect_timeout=2,
            open=True,
        )
        return _pool


@contextmanager
def borrow() -> Iterator[Connection]:
    """Borrow a connection for one request. It is not checked first, so be ready to try again."""
    pool = _get_pool()
    connection = pool.getconn()
    try:
        yield connection
    finally:
        is_dead = connection.broken
        pool.putconn(connection)
        if is_dead:
            pool.drain()  # The others have most likely died with it.


def close() -> None:
    """Close this process's pool. The next use opens a new one."""
    global _pool
    with _opening:
        if _pool:
            _pool.close()
        _pool = None
