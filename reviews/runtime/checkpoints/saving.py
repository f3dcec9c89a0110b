"""Reading and writing one thread's checkpoints with langgraph-checkpoint-postgres, without looking inside any value."""

from collections.abc import Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.serde.types import _DeltaSnapshot

from ...runner.messages import Stored
from ..database import Connection


class _AsStored:
    """A serializer for values that a runner has already turned into bytes, and that only a runner may turn back."""

    def dumps_typed(self, obj: Any) -> Stored:
        kind, blob = obj.value if isinstance(obj, _DeltaSnapshot) else obj
        return kind, blob

    def loads_typed(self, data: Stored) -> Any:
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


def put(
    connection: Connection,
    thread_id: str,
    namespace: str,
    parent_id: str | None,
    checkpoint: Any,
    blobs: dict[str, Stored],
    snapshots: Sequence[str],
    metadata: Any,
) -> RunnableConfig:
    """Store a checkpoint with its new blobs. The saver marks each delta channel's snapshot, new or not."""
    values = blobs | {key: _DeltaSnapshot(blobs.get(key)) for key in snapshots}
    whole = checkpoint | {"channel_values": checkpoint["channel_values"] | values}
    versions = {key: checkpoint["channel_versions"][key] for key in blobs}
    return _saver(connection).put(_config(thread_id, namespace, parent_id), whole, metadata, versions)


def put_writes(
    connection: Connection, thread_id: str, namespace: str, checkpoint_id: str, writes: Any, task_id: str, path: str
) -> None:
    _saver(connection).put_writes(_config(thread_id, namespace, checkpoint_id), writes, task_id, path)


def keep_latest(connection: Connection, thread_id: str) -> None:
    """Delete all but the thread's latest checkpoints, unless a delta channel needs the older ones."""
    try:
        _saver(connection).prune([thread_id], strategy="keep_latest")
    except NotImplementedError:
        return
