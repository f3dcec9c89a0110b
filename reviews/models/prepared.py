"""Running a statement that PostgreSQL keeps parsed and planned, on Django's connection and in its transaction."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import psycopg
from django.db import DEFAULT_DB_ALIAS, connections


def run(sql: str, values: Sequence[object]) -> tuple[list[Any], int]:
    """The rows that it returns, and how many it touched. Placeholders are PostgreSQL's own: $1, $2."""
    connection: Any = connections[DEFAULT_DB_ALIAS]
    connection.close_if_health_check_failed()
    connection.ensure_connection()
    # Django's own cursor puts the values into the text, so no two statements are the same.
    with connection.wrap_database_errors:
        raw = psycopg.RawCursor(connection.connection)
    is_logged = connection.queries_logged  # Django would ask psycopg for the text, which a prepared statement lacks.
    logging = connection.make_debug_cursor(raw).debug_sql(sql, values) if is_logged else nullcontext()
    with connection.make_cursor(raw) as cursor, logging:
        cursor.execute(sql, values)
        return [] if raw.rownumber is None else raw.fetchall(), raw.rowcount
