"""A Postgres checkpointer that keeps the type of each top-level value in the state."""

import math
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, NotRequired, Required, Union, get_args, get_origin

import ormsgpack
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import ChannelVersions, Checkpoint, CheckpointMetadata, CheckpointTuple
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.pregel import Pregel
from psycopg.rows import DictRow

_FIRST_FLOAT_WITH_EXPONENT = 1e16


class TypeKeepingSaver(AsyncPostgresSaver):
    """Stores as blobs the values that LangGraph would put into JSONB, but that JSONB would change or refuse."""

    _graph: Pregel[Any, Any, Any, Any] | None = None

    def read_enums_of(self, graph: Pregel[Any, Any, Any, Any]) -> None:
        """Read a bare text or number as the member that it was, where the graph's schema says that its key is an enum.

        Earlier releases stored top-level members that way.
        """
        self._graph = graph

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        versions = checkpoint["channel_versions"]
        blobs = {
            key: ormsgpack.Fragment(self.serde.dumps_typed(value)[1])
            for key, value in checkpoint["channel_values"].items()
            if key in versions and _needs_blob(value)
        }
        if blobs:
            checkpoint = checkpoint.copy()
            checkpoint["channel_values"] = checkpoint["channel_values"] | blobs
            # Changed or not: a version that an earlier release inlined has no blob yet. One that has is left alone.
            new_versions = new_versions | {key: versions[key] for key in blobs}
        return await super().aput(config, checkpoint, metadata, new_versions)

    async def _load_checkpoint_tuple(self, value: DictRow) -> CheckpointTuple:
        saved = await super()._load_checkpoint_tuple(value)
        values = saved.checkpoint["channel_values"]
        bare = [key for key, found in values.items() if type(found) in (str, int, float)]
        if bare and self._graph and (graph := _graph_at(self._graph, value["checkpoint_ns"])):
            for key in bare:
                if enum := _enum_of(graph.channels.get(key)):
                    with suppress(ValueError):  # Nothing shows that it ever was a member: input is not validated.
                        values[key] = enum(values[key])
        return saved


def _needs_blob(value: object) -> bool:
    if isinstance(value, Enum):
        return isinstance(value, str | int | float)
    if type(value) is float:  # JSONB gives back 1e+16 as an integer.
        return not math.isfinite(value) or abs(value) >= _FIRST_FLOAT_WITH_EXPONENT
    return isinstance(value, str) and "\0" in value


def _graph_at(root: Pregel[Any, Any, Any, Any], namespace: str) -> Pregel[Any, Any, Any, Any] | None:
    """The graph or subgraph whose checkpoints have a namespace such as `outer:ID|inner:ID`."""
    path = "|".join(part.partition(":")[0] for part in namespace.split("|") if not part.isdigit())
    if not path:
        return root
    found = dict(root.get_subgraphs(recurse=True)).get(path)
    return found if isinstance(found, Pregel) else None


def _enum_of(channel: object) -> type[Enum] | None:
    """The enum that a channel holds, if it can hold nothing else but None, and its members would have been inlined."""
    match [kind for kind in _alternatives(getattr(channel, "ValueType", None)) if kind is not NoneType]:
        case [type() as kind] if issubclass(kind, Enum) and issubclass(kind, str | int | float):
            return kind
    return None


def _alternatives(annotation: object) -> Iterator[object]:
    origin = get_origin(annotation)
    if origin in (Annotated, Required, NotRequired):
        yield from _alternatives(get_args(annotation)[0])
    elif origin in (Union, UnionType):
        for argument in get_args(annotation):
            yield from _alternatives(argument)
    else:
        yield annotation
