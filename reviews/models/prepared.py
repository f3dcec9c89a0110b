"""Running a statement that PostgreSQL keeps parsed and planned, on Django's connection and in its transaction."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, Self

import psycopg
from django.db import DEFAULT_DB_ALIAS, connections


class _Replanning(psycopg.RawCursor[Any]):
    def execute(self, query: Any, params: Any = None, **_: Any) -> Self:
        return super().execute(query, params, prepare=False)


def run(sql: str, values: Sequence[object], *, replans: bool = False) -> tuple[list[Any], int]:
    """The rows that it returns, and how many it touched. Placeholders are PostgreSQL's own: $1, $2.

    A plan that is kept must suit any values. Where the best one depends on them, ask for a new one each time.
    """
    connection: Any = connections[DEFAULT_DB_ALIAS]
    connection.close_if_health_check_failed()
    connection.ensure_connection()
    # Django's own cursor puts the values into the text, so no two statements are the same.
    with connection.wrap_database_errors:
        raw = (_Replanning if replans else psycopg.RawCursor)(connection.connection)
    is_logged = connection.queries_logged  # Django would ask psycopg for the text, which a prepared statement lacks.
    logging = connection.make_debug_cursor(raw).debug_sql(sql, values) if is_logged else nullcontext()
    with connection.make_cursor(raw) as cursor, logging:
        cursor.execute(sql, values)
        return [] if raw.rownumber is None else raw.fetchall(), raw.rowcount
