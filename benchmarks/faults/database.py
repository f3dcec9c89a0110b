"""The harness's own connection to the stack's PostgreSQL. It only reads, and it waits out a restart."""

import threading
import time
from pathlib import Path
from typing import Any

import psycopg

from merehaven.home import Home
from merehaven.stack.postgres import Cluster

_TIMEOUT_SECONDS = 120


def address_of(cluster: Cluster, **more: str) -> str:
    given = cluster.django_settings()
    return psycopg.conninfo.make_conninfo(
        host=given["HOST"],
        port=given["PORT"],
        dbname=given["NAME"],
        user=given["USER"],
        password=given["PASSWORD"],
        **more,
    )


class Database:
    def __init__(self, home: Path) -> None:
        self.address = address_of(Cluster(Home(home)), options="-c default_transaction_read_only=on")
        self._connection: psycopg.Connection[Any] | None = None
        self._turn = threading.Lock()

    def rows(self, query: str, *parameters: object) -> list[Any]:
        give_up_at = time.monotonic() + _TIMEOUT_SECONDS
        with self._turn:
            while True:
                try:
                    self._connection = self._connection or psycopg.connect(self.address, autocommit=True)
                    return self._connection.execute(query, parameters).fetchall()
                except psycopg.OperationalError:
                    self.close()
                    if time.monotonic() > give_up_at:
                        raise
                    time.sleep(0.1)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def is_leased(self, threads: list[str]) -> bool:
        return bool(self.rows("SELECT 1 FROM reviews_lease WHERE thread_id = ANY(%s::uuid[])", threads))

    def lease_holders(self) -> list[int]:
        """The process id on each lease."""
        return [pid for (pid,) in self.rows("SELECT pid FROM reviews_lease")]

    def is_booked(self, reference: str) -> bool:
        return bool(self.rows("SELECT 1 FROM sandbox_entry WHERE description LIKE %s", f"%, {reference}"))
