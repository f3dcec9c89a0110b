"""The built-in broker: a Celery transport over one table. A message costs one statement to send, and one to take.

Messages are only doorbells, so taking one deletes it, and none is acknowledged.
"""

from collections.abc import Sequence
from typing import Any

import psycopg
from django.db import connection
from kombu.transport import virtual
from kombu.utils import json

from reviews.models import prepared

_SEND = """
    WITH sent AS (INSERT INTO reviews_ring (queue, message) VALUES ($1, $2))
    SELECT pg_notify('reviews_ring', '')
"""
_AT_ONCE = 10
_TAKE = f"""
    WITH taken AS (
      DELETE FROM reviews_ring WHERE id = ANY(ARRAY(
        SELECT id FROM reviews_ring WHERE queue = ANY(%s) ORDER BY id LIMIT {_AT_ONCE} FOR UPDATE SKIP LOCKED))
      RETURNING *)
    SELECT queue, message FROM taken ORDER BY id
"""


class Channel(virtual.Channel):
    do_restore = False
    _listener: psycopg.Connection[tuple[str, str]] | None = None
    _may_have_more = True

    def _put(self, queue: str, message: dict[str, Any], **_: object) -> None:
        prepared.run(_SEND, [queue, json.dumps(message)])

    def _get_many(self, queues: Sequence[str], timeout: float | None = None) -> None:
        """It looks when the time is up too, which is also how it finds that its connection has died."""
        listener = self._listener = self._listener or _listen()
        list(listener.notifies(timeout=0 if self._may_have_more else timeout, stop_after=1))
        taken = listener.execute(_TAKE, [list(queues)]).fetchall()
        self._may_have_more = len(taken) == _AT_ONCE
        for queue, message in taken:
            self.connection._deliver(json.loads(message), queue)

    def close(self) -> None:
        if self._listener:
            self._listener.close()
        super().close()


def _listen() -> psycopg.Connection[tuple[str, str]]:
    given: dict[str, Any] = connection.get_connection_params() | {"cursor_factory": psycopg.Cursor}
    listener = psycopg.connect(**given, autocommit=True)
    listener.execute("LISTEN reviews_ring")
    return listener


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "database"
    connection_errors = (*virtual.Transport.connection_errors, psycopg.OperationalError, psycopg.InterfaceError)

    def establish_connection(self) -> Any:
        _listen().close()  # Celery rests between tries only if they fail here.
        return super().establish_connection()
