"""The built-in broker: a Celery transport over one table. A message costs one statement to send, and one to take.

A message only says that work is waiting, so taking one deletes it, and none is acknowledged.
"""

import logging
import time
from collections.abc import Sequence
from typing import Any

import psycopg
from django.db import connection
from kombu.transport import virtual
from kombu.utils import json

from reviews.domain.errors import describe_error

_SEND = """
    WITH sent AS (INSERT INTO reviews_ring (queue, message) VALUES (%s, %s))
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
_REST_SECONDS = 1

logger = logging.getLogger(__name__)


class Channel(virtual.Channel):
    do_restore = False
    _listener: psycopg.Connection[tuple[str, str]] | None = None
    _may_have_more = True
    _is_cut_off = False

    def _put(self, queue: str, message: dict[str, Any], **_: object) -> None:
        with connection.cursor() as cursor:
            cursor.execute(_SEND, [queue, json.dumps(message)])

    def _get_many(self, queues: Sequence[str], timeout: float | None = None) -> None:
        try:
            taken = self._take(queues, timeout)
        except psycopg.Error as error:  # Any kind: after a failover the old server may answer, and be read-only.
            if not self._is_cut_off:
                logger.warning("The worker can take no messages, and will keep trying. %s", describe_error(error))
            self._hang_up()
            self._is_cut_off = True
            time.sleep(_REST_SECONDS)
            return
        self._is_cut_off = False
        for queue, message in taken:
            self.connection._deliver(json.loads(message), queue)

    def _take(self, queues: Sequence[str], timeout: float | None) -> list[tuple[str, str]]:
        """It looks when the time is up too, which is also how it finds that its connection has died."""
        if self._listener is None:
            given: dict[str, Any] = connection.get_connection_params() | {"cursor_factory": psycopg.Cursor}
            self._listener = psycopg.connect(**given, autocommit=True)
            self._may_have_more = True
            self._listener.execute("LISTEN reviews_ring")
        list(self._listener.notifies(timeout=0 if self._may_have_more else timeout, stop_after=1))
        taken = self._listener.execute(_TAKE, [list(queues)]).fetchall()
        self._may_have_more = len(taken) == _AT_ONCE
        return taken

    def _hang_up(self) -> None:
        if self._listener:
            self._listener.close()
        self._listener = None

    def close(self) -> None:
        self._hang_up()
        super().close()


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "database"
