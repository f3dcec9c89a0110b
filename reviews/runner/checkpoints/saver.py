"""A runner's checkpointer. It turns values into bytes and back, and has the worker store them."""

import asyncio
import math
import random
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, NotRequired, Required, Union, get_args, get_origin

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    get_checkpoint_metadata,
)
from langgraph.checkpoint.serde.base import SerializerProtocol
from langgraph.checkpoint.serde.types import _DeltaSnapshot
from langgraph.pregel import Pregel
from langgraph.types import Send

from ..link import Worker
from ..messages import SENDS

TRIGGER = "branch:to:"
"""Before a node's name: the channel that has it run next."""

_SENDS_CHANNEL = "__pregel_tasks"
_FIRST_FLOAT_WITH_EXPONENT = 1e16
_random = random.Random()  # A graph may seed the shared one.


class Saver(BaseCheckpointSaver[str]):
    """It reaches one thread, whichever a config names. Each async method makes the same request as its sync one."""

    def __init__(self, worker: Worker, graph: Pregel[Any, Any, Any, Any], *, serde: SerializerProtocol) -> None:
        super().__init__(serde=serde)
        self.worker = worker
        self._graph = graph
        self.next_at: dict[str, tuple[Sequence[str], Sequence[Send]]] = {}
        """What each checkpoint that has been read would run next. A snapshot omits nodes that the graph lacks."""

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return self._found(self.worker.request("get", *_place(config)).result())

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return self._found(await self.worker.ask("get", *_place(config)))

    def _found(self, stored: Any) -> CheckpointTuple | None:
        if stored is None:
            return None
        saved = self._loaded(*stored)
        channels = saved.checkpoint["channel_values"]
        due = [name.removeprefix(TRIGGER) for name in channels if name.startswith(TRIGGER)]
        self.next_at[saved.checkpoint["id"]] = due, tuple(channels.get(_SENDS_CHANNEL) or ())
        return saved

    def list(self, config: RunnableConfig | None, **options: Any) -> Iterator[CheckpointTuple]:
        return (self._loaded(*stored) for stored in self._list(config, **options).result())

    async def alist(self, config: RunnableConfig | None, **options: Any) -> AsyncIterator[CheckpointTuple]:
        for stored in await asyncio.wrap_future(self._list(config, **options)):
            yield self._loaded(*stored)
            await asyncio.sleep(0)  # A long history must not keep other runs waiting.

    def _list(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> Future[Any]:
        namespace = config["configurable"].get("checkpoint_ns") if config else None
        return self.worker.request("search", namespace, filter, before and _place(before)[1], limit)

    def _loaded(self, config: Any, checkpoint: Any, metadata: Any, parent: Any, writes: Any) -> CheckpointTuple:
        values = {key: self._value(stored) for key, stored in checkpoint["channel_values"].items()}
        self._read_enums(values, config["configurable"]["checkpoint_ns"])
        return CheckpointTuple(config, checkpoint | {"channel_values": values}, metadata, parent, self._writes(writes))

    def _value(self, stored: Any) -> Any:
        return self.serde.loads_typed(stored) if isinstance(stored, tuple) else stored

    def _writes(self, stored: Any) -> Any:
        return [(task_id, channel, self._value(value)) for task_id, channel, value in stored]

    def _read_enums(self, values: dict[str, Any], namespace: str) -> None:
        """Read a bare text or number as a member, where its key is an enum. Version 1 stored members that way."""
        bare = [key for key, found in values.items() if type(found) in (str, int, float)]
        if bare and (graph := _graph_at(self._graph, namespace)):
            for key in bare:
                if enum := _enum_of(graph.channels.get(key)):
                    with suppress(ValueError):  # Nothing shows that it ever was a member: input is not validated.
                        values[key] = enum(values[key])

    def get_delta_channel_history(self, *, config: RunnableConfig, channels: Sequence[str]) -> Mapping[str, Any]:
        return self._histories(self.worker.request("delta_history", *_place(config), [*channels]).result())

    async def aget_delta_channel_history(self, *, config: RunnableConfig, channels: Sequence[str]) -> Mapping[str, Any]:
        return self._histories(await self.worker.ask("delta_history", *_place(config), [*channels]))

    def _histories(self, stored: dict[str, Any]) -> dict[str, Any]:
        for history in stored.values():
            history["writes"] = self._writes(history["writes"])
            if "seed" in history:
                history["seed"] = self._value(history["seed"])
        return stored

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        return self._put(config, checkpoint, metadata, new_versions).result()

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        return await asyncio.wrap_future(self._put(config, checkpoint, metadata, new_versions))

    def _put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> Future[RunnableConfig]:
        inline = {}
        blobs = {}
        for key, value in checkpoint["channel_values"].items():
            if type(value) in (NoneType, str, int, float, bool) and not _needs_blob(value):
                inline[key] = value
            # A scalar that has not changed is stored too: an earlier release inlined it, so it may have no blob yet.
            elif key in new_versions or (
                isinstance(value, str | int | float) and key in checkpoint["channel_versions"]
            ):
                blobs[key] = self.serde.dumps_typed(value)
        # The library marks each delta channel's snapshot in this way, and looks for the mark.
        inline |= {
            key: True for key, value in checkpoint["channel_values"].items() if isinstance(value, _DeltaSnapshot)
        }
        about: dict[str, Any] = dict(get_checkpoint_metadata(config, metadata))
        if sends := checkpoint["channel_values"].get(_SENDS_CHANNEL):
            about[SENDS] = [*dict.fromkeys(send.node for send in sends)]
        without_blobs = {**checkpoint, "channel_values": inline}
        return self.worker.request("put", *_place(config), without_blobs, blobs, about)

    def put_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        self._put_writes(config, writes, task_id, task_path).result()

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        await asyncio.wrap_future(self._put_writes(config, writes, task_id, task_path))

    def _put_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str
    ) -> Future[None]:
        replaces = all(channel in WRITES_IDX_MAP for channel, _ in writes)
        stored: dict[int, tuple[Any, ...]] = {}
        for position, (channel, value) in enumerate(writes):
            index = WRITES_IDX_MAP.get(channel, position)
            if replaces or index not in stored:  # As when the library writes them one by one.
                stored[index] = (index, channel, *self.serde.dumps_typed(value))
        return self.worker.request("put_writes", *_place(config), [*stored.values()], replaces, task_id, task_path)

    def get_next_version(self, current: str | None, channel: None) -> str:
        """Number versions as langgraph-checkpoint-postgres does, since its own are in the tables."""
        number = int(str(current or 0).partition(".")[0]) + 1
        return f"{number:032}.{_random.random():016}"


def _place(config: RunnableConfig) -> tuple[str, str | None]:
    """A config's namespace and checkpoint."""
    return config["configurable"].get("checkpoint_ns", ""), config["configurable"].get("checkpoint_id")


def _needs_blob(value: object) -> bool:
    """Whether JSONB would change or refuse this scalar."""
    if isinstance(value, float):  # JSONB gives back 1e+16 as an integer.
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
