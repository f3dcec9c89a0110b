"""The advisory lock that lets one poll of an Agent Server go on at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import connection

from . import database
from .base import Busy


@contextmanager
def polling(server_id: UUID) -> Iterator[None]:
    """Hold the server's lock. Raises Busy if it is taken."""
    key = database.lock_key(f"server:{server_id}")
    with database.borrow() as holder:
        if not holder.execute("SELECT pg_try_advisory_lock(%s) AS got", [key]).fetchall()[0]["got"]:
            raise Busy
        try:
            yield
        finally:
            holder.execute("SELECT pg_advisory_unlock(%s)", [key])


def wait_for_poll(server_id: UUID) -> None:
    """Wait until no poll of this Agent Server is under way, and let none begin until the transaction ends."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s)", [database.lock_key(f"server:{server_id}")])
