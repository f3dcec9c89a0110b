"""Searching and deleting what LangGraph stores here. It uses Django's connection, to commit with the caller."""

from collections.abc import Collection, Sequence
from typing import Any

from django.db import connection

from ..domain.customers import Customer
from .base import lock_key

StoreKey = tuple[str, str]


def _rows(query: str, parameters: Any) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(query, parameters)
        return cursor.fetchall() if cursor.description else []


def is_at_rest(run_lock: str) -> bool:
    """Whether no worker holds the thread. One that does would write back what had just been erased."""
    query = "SELECT CASE WHEN pg_try_advisory_lock(%(key)s) THEN pg_advisory_unlock(%(key)s) ELSE false END"
    return bool(_rows(query, {"key": lock_key(run_lock)})[0][0])


def count_checkpoints(thread_ids: Collection[str]) -> int:
    return int(_rows("SELECT count(*) FROM checkpoints WHERE thread_id = ANY(%s)", [list(thread_ids)])[0][0])


def delete_checkpoints(thread_ids: Collection[str]) -> None:
    for table in ("checkpoints", "checkpoint_blobs", "checkpoint_writes"):
        _rows(f"DELETE FROM {table} WHERE thread_id = ANY(%s)", [list(thread_ids)])


def threads_mentioning(customer: Customer) -> list[str]:
    query = """
        SELECT thread_id FROM checkpoints WHERE checkpoint::text ~* %(text)s OR metadata::text ~* %(text)s
        UNION SELECT thread_id FROM checkpoint_blobs WHERE encode(blob, 'escape') ~* %(bytes)s
        UNION SELECT thread_id FROM checkpoint_writes WHERE encode(blob, 'escape') ~* %(bytes)s
    """
    return [row[0] for row in _rows(query, {"text": customer.pattern, "bytes": customer.byte_pattern})]


def items_filed_under(customer_ids: Collection[str]) -> set[StoreKey]:
    """Store items with one of these ids as their key, or as whole parts of their namespace."""
    query = """
        SELECT DISTINCT prefix, key FROM store, unnest(%s::text[]) AS wanted
        WHERE upper(key) = upper(wanted) OR strpos(upper('.' || prefix || '.'), upper('.' || wanted || '.')) > 0
    """
    return set(_rows(query, [list(customer_ids)]))


def items_mentioning(customer: Customer) -> set[StoreKey]:
    query = "SELECT prefix, key FROM store WHERE prefix || ' ' || key || ' ' || value::text ~* %s"
    return set(_rows(query, [customer.pattern]))


def delete_items(keys: Sequence[StoreKey]) -> None:
    query = "DELETE FROM store WHERE (prefix, key) IN (SELECT * FROM unnest(%s::text[], %s::text[]))"
    _rows(query, [[prefix for prefix, _ in keys], [key for _, key in keys]])
