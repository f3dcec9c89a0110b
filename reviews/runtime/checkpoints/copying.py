"""Copying one part of the store into another. It uses Django's connection, to commit with the caller."""

from django.db import connection

_COLUMNS = {
    "store": "key, value, created_at, updated_at, expires_at, ttl_minutes",
    "store_embeddings": "key, digest, index_name, fields, vectors",
}


def copy_store_part(source: str, target: str) -> None:
    with connection.cursor() as cursor:
        for table, columns in _COLUMNS.items():
            statement = f"""
                INSERT INTO {table} (prefix, {columns})
                SELECT %(target)s || substr(prefix, length(%(source)s) + 1), {columns} FROM {table}
                WHERE split_part(prefix, '.', 1) = %(source)s
            """
            cursor.execute(statement, {"source": f"~{source}", "target": f"~{target}"})
