"""Getting Django's pool going again quickly after PostgreSQL has restarted."""

from typing import Any

import psycopg


def drain_when_one_is_dead(connection: Any, **_: object) -> None:
    """Empty the pool at its first dead connection. It rests longer after each, so five would time a request out."""
    if (pool := connection.pool) is None:
        return

    def check(candidate: psycopg.Connection[Any]) -> None:
        try:
            pool.check_connection(candidate)
        except psycopg.OperationalError:
            pool.drain()
            raise

    pool._check = check  # Django gives the pool its check, and has no setting for another.
