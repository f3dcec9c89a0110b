"""Reading and writing one thread's checkpoints, without looking inside any value.

langgraph-checkpoint-postgres reads them. Writes go into its tables by statements of our own, because each must check
the thread's lease, and a run makes many: around the saver's, that takes five round trips in place of one.
"""

from collections.abc import Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.postgres import PostgresSaver
from psycopg.types.json import Jsonb

from ...runner.messages import NOTES, Stored
from ..base import LeaseLost
from ..database import Connection
from ..leases import HeldLease

Write = tuple[int, str, str, bytes]
"""Its index, its channel, and its value's type and bytes."""

# The row lock keeps the lease from passing to anyone else until the write has committed.
_LEASE = "SELECT FROM reviews_lease WHERE thread_id = %(leased)s AND token = %(token)s FOR KEY SHARE"
_PUT = """
    blobs AS (
      INSERT INTO checkpoint_blobs (thread_id, checkpoint_ns, channel, version, type, blob)
      SELECT %(thread)s, %(namespace)s, each.*
      FROM lease, unnest(%(channels)s::text[], %(versions)s::text[], %(types)s::text[], %(blobs)b::bytea[]) AS each
      ON CONFLICT DO NOTHING),
    checkpoint AS (
      INSERT INTO checkpoints (thread_id, checkpoint_ns, checkpoint_id, parent_checkpoint_id, checkpoint, metadata)
      SELECT %(thread)s, %(namespace)s, %(id)s, %(parent)s, %(checkpoint)s, %(metadata)s FROM lease
      ON CONFLICT (thread_id, checkpoint_ns, checkpoint_id)
      DO UPDATE SET checkpoint = EXCLUDED.checkpoint, metadata = EXCLUDED.metadata)
"""
_PUT_WRITES = """
    writes AS (
      INSERT INTO checkpoint_writes
        (thread_id, checkpoint_ns, checkpoint_id, task_id, task_path, idx, channel, type, blob)
      SELECT %(thread)s, %(namespace)s, %(id)s, %(task)s, %(path)s, each.*
      FROM lease, unnest(%(indexes)s::int[], %(channels)s::text[], %(types)s::text[], %(blobs)b::bytea[]) AS each
      ON CONFLICT (thread_id, checkpoint_ns, checkpoint_id, task_id, idx)
      DO UPDATE SET channel = EXCLUDED.channel, type = EXCLUDED.type, blob = EXCLUDED.blob WHERE %(replaces)s)
"""


class _AsStored:
    """A serializer for values that a runner has turned into bytes, and that only a runner may turn back."""

    def dumps_typed(self, obj: Stored) -> Stored:
        return obj

    def loads_typed(self, data: Stored) -> Stored:
        return data


def _saver(connection: Connection) -> PostgresSaver:
    return PostgresSaver(connection, serde=_AsStored())


def _config(thread_id: str, namespace: str | None, checkpoint_id: str | None = None) -> RunnableConfig:
    return {"configurable": {"thread_id": thread_id, "checkpoint_ns": namespace, "checkpoint_id": checkpoint_id}}


def get(connection: Connection, thread_id: str, namespace: str, checkpoint_id: str | None) -> list[Any] | None:
    found = _saver(connection).get_tuple(_config(thread_id, namespace, checkpoint_id))
    return list(found) if found else None


def search(
    connection: Connection, thread_id: str, namespace: str | None, having: Any, before: str | None, limit: int | None
) -> list[list[Any]]:
    bound = _config(thread_id, namespace, before) if before else None
    found = _saver(connection).list(_config(thread_id, namespace), filter=having, before=bound, limit=limit)
    return [list(each) for each in found]


def delta_history(
    connection: Connection, thread_id: str, namespace: str, checkpoint_id: str | None, channels: Sequence[str]
) -> object:
    config = _config(thread_id, namespace, checkpoint_id)
    return _saver(connection).get_delta_channel_history(config=config, channels=channels)


def require_lease(connection: Connection, lease: HeldLease) -> None:
    """Check the lease, for the rest of the transaction."""
    if not connection.execute(_LEASE, {"leased": lease.thread_id, "token": lease.token}).rowcount:
        lease.lose()
        raise LeaseLost


def _write(connection: Connection, lease: HeldLease, inserts: str, values: dict[str, object]) -> None:
    ours = {"leased": lease.thread_id, "token": lease.token}
    if not connection.execute(f"WITH lease AS ({_LEASE}), {inserts} SELECT 1 FROM lease", values | ours).rowcount:
        lease.lose()
        raise LeaseLost


def put(
    connection: Connection,
    lease: HeldLease,
    thread_id: str,
    namespace: str,
    parent_id: str | None,
    checkpoint: Any,
    blobs: dict[str, Stored],
    metadata: Any,
) -> RunnableConfig:
    """Store a checkpoint, which holds its scalars, with the blobs of its other values that are new."""
    values = {
        "thread": thread_id,
        "namespace": namespace,
        "id": checkpoint["id"],
        "parent": parent_id,
        "checkpoint": Jsonb(checkpoint),
        "metadata": Jsonb(metadata),
        "channels": list(blobs),
        "versions": [checkpoint["channel_versions"][channel] for channel in blobs],
        "types": [kind for kind, _ in blobs.values()],
        "blobs": [blob for _, blob in blobs.values()],
    }
    _write(connection, lease, _PUT, values)
    return _config(thread_id, namespace, checkpoint["id"])


def put_writes(
    connection: Connection,
    lease: HeldLease,
    thread_id: str,
    namespace: str,
    checkpoint_id: str,
    writes: Sequence[Write],
    replaces: bool,
    task_id: str,
    path: str,
) -> None:
    """Store a task's writes, each with a different index. Unless it `replaces` them, any that are there are kept."""
    columns = {name: [each[at] for each in writes] for at, name in enumerate(("indexes", "channels", "types", "blobs"))}
    place = {"thread": thread_id, "namespace": namespace, "id": checkpoint_id, "task": task_id, "path": path}
    _write(connection, lease, _PUT_WRITES, {**place, **columns, "replaces": replaces})


def put_note(
    connection: Connection, lease: HeldLease, thread_id: str, checkpoint_id: str, task_id: str, note: Stored
) -> None:
    put_writes(connection, lease, thread_id, NOTES, checkpoint_id, [(0, NOTES, *note)], True, task_id, "")


def keep_latest(connection: Connection, thread_id: str) -> None:
    """Delete all but the thread's latest checkpoints, unless a delta channel needs the older ones."""
    try:
        _saver(connection).prune([thread_id], strategy="keep_latest")
    except NotImplementedError:
        return
