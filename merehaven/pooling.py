"""Finding out whether a pooler such as PgBouncer lets a connection keep its session. Thread locks depend on it."""

from typing import Any

import psycopg
from django.db import connection

from reviews.domain.errors import Invalid
from reviews.domain.words import shorten

Direct = psycopg.Connection[tuple[Any, ...]]

_LOOKS = 3


def connect() -> Direct:
    """Connect without Django's pool, which would hide the cause of a failure behind its time-out."""
    try:
        return psycopg.connect(**connection.get_connection_params(), autocommit=True)
    except psycopg.Error as error:
        raise Invalid(f"Cannot reach the database: {shorten(str(error), 300)}") from None


def _backend(direct: Direct) -> object:
    return direct.execute("SELECT pg_backend_pid()").fetchone()


def _keeps_its_session(ours: Direct, other: Direct) -> bool:
    """Whether our connection keeps its server process. A pooler would lend it to `other`, or give us a new one."""
    first = _backend(ours)
    try:
        for _ in range(_LOOKS):
            with other.transaction():
                if _backend(other) == first or _backend(ours) != first:
                    return False
    except psycopg.errors.ProtocolViolation:  # How PgBouncer refuses a transaction in statement mode.
        return False
    return True


def require_sessions() -> None:
    with connect() as ours, connect() as other:
        if not _keeps_its_session(ours, other):
            raise Invalid(
                "The database is behind a pooler in transaction or statement mode, where two workers could run one "
                "thread. Set PgBouncer’s pool_mode to session, or connect directly."
            )
