"""The long-term store, of which each project has a part: its namespaces all begin with the name of that `part`.

Items lie in LangGraph's own table. Their vectors lie in one of ours, and are compared exactly, so that PostgreSQL needs
no extension.
"""

from collections.abc import Sequence
from typing import Any

from langgraph.store.base import GetOp, Item, ListNamespacesOp, MatchCondition, Op, PutOp, SearchOp
from langgraph.store.postgres import PostgresStore

from ...domain.values import JsonObject
from ..database import Connection

Namespace = tuple[str, ...]
Embedding = tuple[str, list[str] | None, list[float]]
"""The name of the index, the fields that the item asked for, and their unit vectors end to end."""

_EVERY_ITEM = 2**31 - 1
_EMBEDDED_AT_ONCE = 50
_WITHIN = "(store.prefix = %(within)s OR starts_with(store.prefix, %(within)s || '.'))"
_IS_LIVE = "(store.expires_at IS NULL OR store.expires_at > now())"


def _do(connection: Connection, op: Op) -> Any:
    return PostgresStore(connection, ttl={"omit_expired": True}).batch([op])[0]


def _in(part: str, namespace: Sequence[str]) -> Namespace:
    return (f"~{part}", *namespace)


def _fields(item: Item) -> dict[str, Any]:
    return {
        "namespace": item.namespace[1:],
        "key": item.key,
        "value": item.value,
        "created_at": item.created_at,
        "updated_at": item.updated_at,
    }


def get_item(connection: Connection, part: str, namespace: Namespace, key: str, refreshes: bool) -> JsonObject | None:
    found = _do(connection, GetOp(_in(part, namespace), key, refreshes))
    return _fields(found) if found else None


def put_item(
    connection: Connection,
    part: str,
    namespace: Namespace,
    key: str,
    value: JsonObject | None,
    minutes: float | None,
    embedding: Embedding | None,
) -> None:
    """Store an item, or delete it if `value` is None."""
    with connection.transaction():
        _do(connection, PutOp(_in(part, namespace), key, value, ttl=minutes))
        if embedding:
            put_embedding(connection, part, namespace, key, None, embedding)


def put_embedding(
    connection: Connection, part: str, namespace: Namespace, key: str, digest: str | None, embedding: Embedding
) -> None:
    """Store an item's vectors. With a `digest`, only if that is still its value's."""
    statement = """
        INSERT INTO store_embeddings (prefix, key, digest, index_name, fields, vectors)
        SELECT prefix, key, md5(value::text), %s, %s::text[], %s::real[] FROM store
        WHERE prefix = %s AND key = %s AND md5(value::text) = coalesce(%s, md5(value::text))
        ON CONFLICT (prefix, key) DO UPDATE
        SET digest = EXCLUDED.digest, index_name = EXCLUDED.index_name,
            fields = EXCLUDED.fields, vectors = EXCLUDED.vectors
    """
    connection.execute(statement, [*embedding, ".".join(_in(part, namespace)), key, digest])


def items_to_embed(connection: Connection, part: str, prefix: Namespace, index_name: str) -> list[list[Any]]:
    """Some of the items whose vectors are missing, or were made of another value or under other settings."""
    query = f"""
        SELECT prefix, key, value, md5(value::text) AS digest, fields
        FROM store LEFT JOIN store_embeddings USING (prefix, key)
        WHERE {_WITHIN} AND {_IS_LIVE} AND (index_name, digest) IS DISTINCT FROM (%(index)s, md5(value::text))
        LIMIT {_EMBEDDED_AT_ONCE}
    """
    rows = connection.execute(query, {"within": ".".join(_in(part, prefix)), "index": index_name})
    return [[tuple(row.pop("prefix").split(".")[1:]), *row.values()] for row in rows]


def search_items(
    connection: Connection,
    part: str,
    prefix: Namespace,
    having: JsonObject | None,
    query: list[float] | None,
    limit: int,
    offset: int,
    refreshes: bool,
) -> list[JsonObject]:
    within = _in(part, prefix)
    if query is None:
        return [_fields(item) for item in _do(connection, SearchOp(within, having, limit, offset, None, refreshes))]
    ranked = _ranked(connection, within, query)
    if having:
        matching = _do(connection, SearchOp(within, having, _EVERY_ITEM, refresh_ttl=False))
        allowed = {(item.namespace, item.key) for item in matching}
        ranked = [(namespace, key, score) for namespace, key, score in ranked if (namespace, key) in allowed]
    return [
        _fields(item) | {"score": score}
        for namespace, key, score in ranked[offset : offset + limit]
        if (item := _do(connection, GetOp(namespace, key, refreshes)))
    ]


def _ranked(connection: Connection, within: Namespace, query: list[float]) -> list[tuple[Namespace, str, float | None]]:
    """Every item, by the cosine of its nearest field. Those that are not indexed come last, as in LangGraph's store."""
    statement = f"""
        SELECT prefix, key, (
            SELECT sum(a * b) AS cosine
            FROM generate_series(1, cardinality(vectors), %(size)s) AS first,
                 unnest(vectors[first : first + %(size)s - 1], %(query)s::float8[]) AS each(a, b)
            GROUP BY first ORDER BY cosine DESC LIMIT 1
        ) AS score
        FROM store LEFT JOIN store_embeddings USING (prefix, key)
        WHERE {_WITHIN} AND {_IS_LIVE} ORDER BY score DESC NULLS LAST, updated_at DESC
    """
    rows = connection.execute(statement, {"within": ".".join(within), "query": query, "size": len(query)})
    return [(tuple(row["prefix"].split(".")), row["key"], row["score"]) for row in rows]


def list_namespaces(
    connection: Connection, part: str, wanted: Sequence[Any], depth: int | None, limit: int, offset: int
) -> list[Namespace]:
    conditions = [MatchCondition("prefix", _in(part, ()))]
    for kind, path in wanted:
        # A suffix needs something before it, so that it cannot match the part's own name.
        conditions.append(MatchCondition(kind, _in(part, path) if kind == "prefix" else ("*", *path)))
    op = ListNamespacesOp(tuple(conditions), None if depth is None else depth + 1, limit, offset)
    return [namespace[1:] for namespace in _do(connection, op)]
