"""Searching and deleting what LangGraph stores here. It uses Django's connection, to commit with the caller."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from django.db import connection

_NAMESPACE = "substr(prefix, strpos(prefix, '.') + 1)"


class StoreItem(NamedTuple):
    prefix: str
    """Its project's part of the store, and then its namespace."""
    key: str
    digest: str
    """Of its value."""
    excerpt: str

    @property
    def namespace(self) -> str:
        """Its parts, joined by dots, as its agent knows them."""
        return self.prefix.partition(".")[2]

    def is_under(self, customer_id: str) -> bool:
        """Whether the id is its key, or whole parts of its namespace."""
        wanted = customer_id.upper()
        return self.key.upper() == wanted or f".{wanted}." in f".{self.namespace.upper()}."


def _rows(query: str, parameters: Any) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(query, parameters)
        return cursor.fetchall() if cursor.description else []


def count_checkpoints(thread_ids: Collection[str]) -> dict[str, int]:
    """Count each thread's checkpoints, leaving out threads that have none."""
    query = "SELECT thread_id, count(*) FROM checkpoints WHERE thread_id = ANY(%s) GROUP BY thread_id"
    return dict(_rows(query, [list(thread_ids)]))


def delete_checkpoints(thread_ids: Collection[str]) -> None:
    for table in ("checkpoints", "checkpoint_blobs", "checkpoint_writes"):
        _rows(f"DELETE FROM {table} WHERE thread_id = ANY(%s)", [list(thread_ids)])


def threads_mentioning(pattern: str, byte_pattern: str) -> list[str]:
    query = """
        SELECT thread_id FROM checkpoints WHERE checkpoint::text ~* %(text)s OR metadata::text ~* %(text)s
        UNION SELECT thread_id FROM checkpoint_blobs WHERE encode(blob, 'escape') ~* %(bytes)s
        UNION SELECT thread_id FROM checkpoint_writes WHERE encode(blob, 'escape') ~* %(bytes)s
    """
    return [row[0] for row in _rows(query, {"text": pattern, "bytes": byte_pattern})]


def _items(condition: str, **parameters: str) -> set[StoreItem]:
    query = f"SELECT prefix, key, md5(value::text), left(value::text, 200) FROM store WHERE {condition}"
    return {StoreItem(*row) for row in _rows(query, parameters)}


def items_filed_under(customer_id: str) -> set[StoreItem]:
    """Store items with the id as whole parts of their namespace."""
    return _items(f"strpos(upper('.' || {_NAMESPACE} || '.'), upper('.' || %(id)s || '.')) > 0", id=customer_id)


def items_keyed_by(customer_id: str) -> set[StoreItem]:
    return _items("upper(key) = upper(%(id)s)", id=customer_id)


def items_mentioning(customer_id: str, pattern: str) -> set[StoreItem]:
    """Store items that mention the customer. A key that is just the id does not count."""
    condition = f"""
        {_NAMESPACE} || ' ' || value::text ~* %(words)s OR (key ~* %(words)s AND upper(key) <> upper(%(id)s))
    """
    return _items(condition, words=pattern, id=customer_id)


def delete_items(items: Sequence[StoreItem]) -> int:
    """Delete the store items whose value is unchanged, and return how many were deleted."""
    query = """
        DELETE FROM store
        WHERE (prefix, key, md5(value::text)) IN (SELECT * FROM unnest(%s::text[], %s::text[], %s::text[]))
        RETURNING 1
    """
    columns = [[item.prefix for item in items], [item.key for item in items], [item.digest for item in items]]
    return len(_rows(query, columns))


def delete_expired_items() -> None:
    _rows("DELETE FROM store WHERE expires_at < now()", [])
