"""What kind of work a LangGraph task is."""

from collections.abc import Collection
from contextlib import suppress
from functools import partial
from types import CodeType
from typing import Any, Literal

from langchain_core.messages import ToolMessage
from langgraph._internal._constants import CONF, CONFIG_KEY_READ
from langgraph._internal._runnable import RunnableSeq
from langgraph.prebuilt import ToolNode
from langgraph.pregel import Pregel
from langgraph.pregel._write import ChannelWrite
from langgraph.types import Command, PregelExecutableTask

from ...domain.agent_settings import EVERY_STEP
from ...domain.steps import APPROVAL_NODE, EFFECT, UnfinishedStep
from ...domain.values import as_text

TOOL_CALL = "tool_call"
"""The name of the task that runs one of several calls in a ToolNode. Its argument is the call."""


def body_of(task: PregelExecutableTask) -> object:
    """What the author gave as the node, without the writers that LangGraph puts after it."""
    return task.proc.steps[0] if isinstance(task.proc, RunnableSeq) else task.proc


def is_called_task(task: PregelExecutableTask) -> bool:
    """Whether it is a call of a `@task` function."""
    return task.path[-1] is True


def tool_calls_of(task: PregelExecutableTask) -> list[Any]:
    body = body_of(task)
    if isinstance(body, ToolNode):
        with suppress(ValueError, LookupError):  # The node itself will say what is wrong with its input.
            return list(body._parse_input(task.input)[0])
    if is_called_task(task) and task.name == TOOL_CALL:
        return [call for call in task.input[0] if isinstance(call, dict) and {"name", "args", "id"} <= call.keys()]
    return []


def only_holds_steps(task: PregelExecutableTask) -> bool:
    """Whether all of its work is done by tasks inside it, each of which saves its own result."""
    body = body_of(task)
    if isinstance(body, Pregel):
        return body.checkpointer is not False
    return isinstance(body, ToolNode) and len(tool_calls_of(task)) > 1


def is_declared_repeatable(task: PregelExecutableTask, names: Collection[str]) -> bool:
    """Whether its author has said that it may run twice. That covers whatever runs inside it."""
    calls = tool_calls_of(task)
    if EVERY_STEP in names:
        return True
    if calls and all(call["name"] in names for call in calls):
        return True
    return task.name in names or bool(task.retry_policy) or EFFECT in task.config.get("metadata", {})


def never_acts(task: PregelExecutableTask) -> bool:
    """Whether it is one of LangGraph's or LangChain's own nodes that do nothing to the world."""
    if task.name in ("__start__", APPROVAL_NODE):
        return True
    function = getattr(body_of(task), "func", None)
    return task.name == "model" and getattr(function, "__module__", "") == "langchain.agents.factory"


def what_it_gives(task: PregelExecutableTask) -> Literal["tool_result", "state", "value"]:
    if tool_calls_of(task):
        return "tool_result"
    is_entrypoint = tuple(task.triggers) == ("__start__",)
    return "value" if is_called_task(task) or is_entrypoint else "state"


def state_keys_of(task: PregelExecutableTask) -> list[str]:
    channels = task.config[CONF][CONFIG_KEY_READ].args[1]
    return [key for key in channels if not key.startswith(("_", "branch:", "join:"))]


def destinations_of(task: PregelExecutableTask) -> list[str]:
    """The next nodes that the task's node declares, in `destinations` or in its return type."""
    declared = ChannelWrite.get_static_writes(task.writers[0]) if task.writers else None
    return [channel.removeprefix("branch:to:") for channel, *_ in declared or ()]


def entry_points_of(task: PregelExecutableTask) -> list[CodeType] | None:
    """The functions that run once for the task, with those that they decorate. None for a tool call."""
    if tool_calls_of(task):
        return None
    found = []
    body = body_of(task)
    for function in (getattr(body, "func", None), getattr(body, "afunc", None)):
        while function:
            code = getattr(function, "__code__", None) or getattr(type(function).__call__, "__code__", None)
            found += [code] if code else []
            function = function.func if isinstance(function, partial) else getattr(function, "__wrapped__", None)
    return found


def output_for(task: PregelExecutableTask, found: UnfinishedStep) -> object:
    """What the task would have returned, given what a person supplied."""
    calls = tool_calls_of(task)
    if not calls:
        return Command(update=found.result, goto=found.goes_to) if found.goes_to else found.result
    message = ToolMessage(as_text(found.result), name=calls[0]["name"], tool_call_id=calls[0]["id"])
    body = body_of(task)
    if isinstance(body, ToolNode):
        return body._combine_tool_outputs([message], body._parse_input(task.input)[1])
    return message
