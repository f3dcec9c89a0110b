"""Pydantic AI: have the calls that a run has deferred for approval reviewed, and go on with the run."""

import asyncio
import inspect
from collections.abc import Sequence
from typing import Any, Unpack

from pydantic_ai import AgentRunResult, DeferredToolRequests, ToolApproved, ToolDenied
from pydantic_ai.agent import AbstractAgent
from pydantic_ai.messages import ModelMessage, TextPart, ToolCallPart, ToolReturnPart, UserPromptPart
from pydantic_ai.toolsets import FunctionToolset

from .async_client import AsyncClient
from .domain.proposals import DecisionType
from .domain.values import JsonObject, as_text, digest, same, to_json
from .errors import MerehavenError
from .replies import Decision
from .routes import About, Routes
from .tool_calls import ToolCall, decide, outcome, raised, refusal_text, returned, send_reports


async def review(
    agent_name: str,
    agent: AbstractAgent[Any, Any],
    result: AgentRunResult[Any],
    *,
    run_options: dict[str, Any] | None = None,
    timeout: float | None = None,
    client: AsyncClient | None = None,
    **about: Unpack[About],
) -> AgentRunResult[Any]:
    """Have each deferred approval reviewed and go on, until the run ends or needs something else from you.

    `run_options` go to each `agent.run`: give the `deps`, `model` and so on that you gave the first.
    """
    if client is None:
        async with AsyncClient() as own:
            return await review(
                agent_name, agent, result, run_options=run_options, timeout=timeout, client=own, **about
            )
    options = run_options or {}
    _check_options(agent, options)
    while isinstance(result.output, DeferredToolRequests) and result.output.approvals and not result.output.calls:
        try:
            result = await _review_once(client.routes, agent_name, agent, result, options, timeout, about)
        except MerehavenError as error:
            error.result = result
            raise
    return result


def review_sync(
    agent_name: str, agent: AbstractAgent[Any, Any], result: AgentRunResult[Any], **options: Any
) -> AgentRunResult[Any]:
    """`review`, for code with no event loop."""
    return asyncio.run(review(agent_name, agent, result, **options))


def _check_options(agent: AbstractAgent[Any, Any], options: dict[str, Any]) -> None:
    """Refuse now what would fail only after an approval had been used."""
    inspect.signature(agent.run).bind(**options)
    if agent.deps_type not in (type(None), object) and "deps" not in options:
        raise TypeError('This agent takes deps, which a run does not keep. Give run_options={"deps": …}.')


async def _review_once(
    routes: Routes,
    agent_name: str,
    agent: AbstractAgent[Any, Any],
    result: AgentRunResult[Any],
    options: dict[str, Any],
    timeout: float | None,
    about: About,
) -> AgentRunResult[Any]:
    deferred: DeferredToolRequests = result.output
    history = result.all_messages()
    calls = [_as_call(part, deferred, agent) for part in deferred.approvals]
    ids = [part.tool_call_id for part in deferred.approvals]
    key = digest([result.run_id, ids])  # So that one run's calls are approved once, whoever asks.
    taken = await decide(routes, agent_name, calls, timeout, key=key, messages=_conversation(history), **about)
    decisions = dict(zip(ids, taken.decisions, strict=True))
    approved = {call_id: decision for call_id, decision in decisions.items() if decision.action}
    answers = deferred.build_results(approvals={call_id: _as_answer(each) for call_id, each in decisions.items()})
    try:
        result = await agent.run(message_history=history, deferred_tool_results=answers, **options)
    except BaseException as error:
        await send_reports(routes, taken, [raised(decision, error) for decision in approved.values()])
        raise
    said = [part for message in result.new_messages() for part in message.parts]
    reports = [report for call_id, decision in approved.items() for report in _reports(call_id, decision, said)]
    await send_reports(routes, taken, reports)
    return result


def _as_call(part: ToolCallPart, deferred: DeferredToolRequests, agent: AbstractAgent[Any, Any]) -> ToolCall:
    args = to_json(part.args_as_dict())
    tools = (each.tools.get(part.tool_name) for each in agent.toolsets if isinstance(each, FunctionToolset))
    tool = next(filter(None, tools), None)
    notes = [tool.description or ""] if tool else []
    validated = to_json(deferred.validated_args.get(part.tool_call_id, args))
    if not same(validated, args):
        notes.append(f"With its defaults and after validation, the tool receives:\n\n    {as_text(validated)}")
    if metadata := deferred.metadata.get(part.tool_call_id):
        notes.append(f"The tool adds:\n\n    {as_text(to_json(metadata))}")
    schema = to_json(tool.function_schema.json_schema) if tool else None
    return ToolCall(part.tool_name, args, "\n\n".join(filter(None, notes)), schema)


def _as_answer(decision: Decision) -> ToolApproved | ToolDenied:
    if decision.action is None:
        return ToolDenied(refusal_text(decision))
    return ToolApproved(override_args=decision.action.args if decision.type == DecisionType.EDIT else None)


def _reports(call_id: str, decision: Decision, said: Sequence[object]) -> list[JsonObject]:
    reply = next((part for part in said if getattr(part, "tool_call_id", None) == call_id), None)
    if isinstance(reply, ToolReturnPart) and reply.outcome == "success":
        return returned(decision, reply.content)
    words = as_text(to_json(getattr(reply, "content", "")))[:250]
    return [outcome(decision, "unknown", f"The tool gave no result. {words}".strip())]


def _conversation(history: Sequence[ModelMessage]) -> list[JsonObject]:
    messages: list[JsonObject] = []
    for part in (part for message in history for part in message.parts):
        if isinstance(part, UserPromptPart):
            messages.append({"type": "human", "content": part.content})
        elif isinstance(part, TextPart):
            messages.append({"type": "ai", "content": part.content})
        elif isinstance(part, ToolCallPart):
            messages.append({"type": "ai", "content": "", "tool_calls": [{"name": part.tool_name, "args": part.args}]})
        elif isinstance(part, ToolReturnPart):
            messages.append({"type": "tool", "name": part.tool_name, "content": part.model_response_str()})
    return messages
