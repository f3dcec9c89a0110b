"""Keeping apart the tool calls that share one ToolNode.

LangGraph runs them together in one task, which hands out its answers in order of arrival: a call can take
another's answer, and one that has acted runs again each time that another is resumed. Here each call is
a task of its own, with its own interrupt id and a saved result, and they run in the model's order.
"""

import asyncio
import copy
from dataclasses import replace
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph._internal._constants import CONFIG_KEY_CALL
from langgraph._internal._runnable import RunnableCallable
from langgraph.config import get_config, var_child_runnable_config  # type: ignore[attr-defined]
from langgraph.func import task
from langgraph.prebuilt import ToolNode

from ..guard.run import GUARD
from ..loop import is_running_here


def keep_calls_apart() -> None:
    """Patch the ToolNode class itself, because an instance may hide in a subgraph, a wrapper or a node's own code."""
    ToolNode.invoke = _invoke  # type: ignore[method-assign,assignment]
    ToolNode.ainvoke = _ainvoke  # type: ignore[method-assign,assignment]


def _shares_a_task(node: ToolNode, input: Any) -> bool:
    configurable = (var_child_runnable_config.get() or {}).get("configurable", {})
    is_in_guarded_graph = CONFIG_KEY_CALL in configurable and GUARD in configurable
    return is_in_guarded_graph and len(node._parse_input(input)[0]) > 1


def _can_wait_for_tasks(*, is_async: bool) -> bool:
    """Whether the caller can wait for a task of its graph. If not, its calls still run in order, in its own task.

    A sync call on the graph's event loop would block it for ever. An async call on a loop of the node's own cannot
    await the other loop's future.
    """
    graphs_loop = get_config()["configurable"][CONFIG_KEY_CALL].keywords.get("loop")
    return is_async == (graphs_loop is not None and is_running_here(graphs_loop))


def _copy_of(node: ToolNode) -> Any:
    node_copy: Any = copy.copy(node)
    node_copy.func = node_copy._func
    node_copy.afunc = node_copy._afunc
    return node_copy


def _in_this_task(runtime: Any) -> Any:
    own = get_config()
    configurable = runtime.config.get("configurable", {}) | own["configurable"]
    config = runtime.config | {"configurable": configurable, "max_concurrency": own.get("max_concurrency")}
    return replace(runtime, config=config)


def _invoke(node: ToolNode, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
    if not _shares_a_task(node, input):
        return RunnableCallable.invoke(node, input, config, **options)

    def run_one(call: Any, kind: Any, runtime: Any) -> Any:
        def tool_call(call: Any) -> Any:
            return node._run_one(call, kind, _in_this_task(runtime))

        return task(tool_call)(call).result()

    node_copy = _copy_of(node)
    if _can_wait_for_tasks(is_async=False):
        node_copy._run_one = run_one
    # A task is known by its turn, so the turns must be the same on every resume.
    return RunnableCallable.invoke(node_copy, input, {**(config or get_config()), "max_concurrency": 1}, **options)


async def _ainvoke(node: ToolNode, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
    if not _shares_a_task(node, input):
        return await RunnableCallable.ainvoke(node, input, config, **options)
    turns: list[asyncio.Task[Any]] = []
    has_tasks = _can_wait_for_tasks(is_async=True)

    async def run_after(earlier: list[asyncio.Task[Any]], call: Any, kind: Any, runtime: Any) -> Any:
        async def tool_call(call: Any) -> Any:
            return await node._arun_one(call, kind, _in_this_task(runtime))

        await asyncio.gather(*earlier)
        return await (task(tool_call)(call) if has_tasks else tool_call(call))

    def run_one(*arguments: Any) -> asyncio.Task[Any]:
        turns.append(asyncio.create_task(run_after(turns[-1:], *arguments)))
        return turns[-1]

    node_copy = _copy_of(node)
    node_copy._arun_one = run_one
    return await RunnableCallable.ainvoke(node_copy, input, config, **options)
