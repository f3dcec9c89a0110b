"""PostgreSQL advisory locks, by name. A worker takes one with `database.borrow`; these use Django's connection."""

import hashlib
from uuid import UUID

from django.db import connection


def lock_key(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)


def poll_lock_name(server_id: UUID) -> str:
    return f"server:{server_id}"


def is_free(name: str) -> bool:
    query = "SELECT CASE WHEN pg_try_advisory_lock(%(key)s) THEN pg_advisory_unlock(%(key)s) ELSE false END"
    with connection.cursor() as cursor:
        cursor.execute(query, {"key": lock_key(name)})
        return bool(cursor.fetchall()[0][0])


def wait_for_poll(server_id: UUID) -> None:
    """Wait until no poll of this Agent Server is under way, and let none begin until the transaction ends."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s)", [lock_key(poll_lock_name(server_id))])
