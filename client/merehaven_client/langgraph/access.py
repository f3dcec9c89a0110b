"""A graph and its checkpointer behind one set of coroutines, whether the graph is run sync or async."""

from abc import ABC, abstractmethod
from typing import Any, TypeAlias

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.constants import END
from langgraph.pregel import Pregel
from langgraph.types import StateSnapshot

Graph: TypeAlias = Pregel[Any, Any, Any, Any]


class Access(ABC):
    def __init__(self, graph: Graph) -> None:
        if not isinstance(getattr(graph, "checkpointer", None), BaseCheckpointSaver):
            raise TypeError("Give a graph that was compiled with a checkpointer. It cannot pause without one.")
        assert isinstance(graph.checkpointer, BaseCheckpointSaver)
        self.graph = graph
        self.saver = graph.checkpointer

    @abstractmethod
    async def snapshot(self, config: RunnableConfig) -> StateSnapshot: ...

    @abstractmethod
    async def saved(self, config: RunnableConfig) -> CheckpointTuple | None: ...

    @abstractmethod
    async def write(self, config: RunnableConfig, task_id: str, channel: str, value: object) -> None: ...

    @abstractmethod
    async def end_step(self, config: RunnableConfig) -> None:
        """Apply what the current step's finished tasks wrote, and drop its other tasks."""

    @abstractmethod
    async def invoke(self, graph: Graph, value: Any, config: RunnableConfig, **options: Any) -> Any: ...


class BlockingAccess(Access):
    async def snapshot(self, config: RunnableConfig) -> StateSnapshot:
        return self.graph.get_state(config, subgraphs=True)

    async def saved(self, config: RunnableConfig) -> CheckpointTuple | None:
        return self.saver.get_tuple(config)

    async def write(self, config: RunnableConfig, task_id: str, channel: str, value: object) -> None:
        self.saver.put_writes(config, [(channel, value)], task_id)

    async def end_step(self, config: RunnableConfig) -> None:
        self.graph.update_state(config, None, as_node=END)

    async def invoke(self, graph: Graph, value: Any, config: RunnableConfig, **options: Any) -> Any:
        return graph.invoke(value, config, **options)


class AsyncAccess(Access):
    async def snapshot(self, config: RunnableConfig) -> StateSnapshot:
        return await self.graph.aget_state(config, subgraphs=True)

    async def saved(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await self.saver.aget_tuple(config)

    async def write(self, config: RunnableConfig, task_id: str, channel: str, value: object) -> None:
        await self.saver.aput_writes(config, [(channel, value)], task_id)

    async def end_step(self, config: RunnableConfig) -> None:
        await self.graph.aupdate_state(config, None, as_node=END)

    async def invoke(self, graph: Graph, value: Any, config: RunnableConfig, **options: Any) -> Any:
        return await graph.ainvoke(value, config, **options)
