"""The OpenAI Agents SDK: have a run's interruptions reviewed, and resume the run."""

import asyncio
import inspect
import json
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, Unpack

from agents import Agent, FunctionTool, Runner, RunResult, RunResultStreaming, RunState, ToolApprovalItem

from .async_client import AsyncClient
from .domain.proposals import DecisionType
from .domain.values import Json, JsonObject, as_text, digest, restore, to_json
from .errors import MerehavenError
from .openai_results import reports_of_unheard, watching, with_listener
from .replies import Decision
from .routes import About, Routes
from .tool_calls import ToolCall, decide, raised, refusal_text, send_reports

Result = RunResult | RunResultStreaming


async def review(
    agent_name: str,
    agent: Agent[Any],
    result: Result,
    *,
    run_options: dict[str, Any] | None = None,
    key: str | None = None,
    timeout: float | None = None,
    client: AsyncClient | None = None,
    **about: Unpack[About],
) -> Result:
    """Have each interruption reviewed and resume, until the run ends.

    `agent` is the one that the run began with. `run_options` go to each `Runner.run`: give the `session`, `run_config`
    and `hooks` that you gave the first. With a `key`, the same calls are approved once, whoever asks.
    """
    if client is None:
        async with AsyncClient() as own:
            options: dict[str, Any] = {"run_options": run_options, "key": key, "timeout": timeout}
            return await review(agent_name, agent, result, client=own, **options, **about)
    _check_options(agent, result, run_options or {})
    while result.interruptions:
        try:
            result = await _review_once(
                client.routes, agent_name, agent, result, run_options or {}, key, timeout, about
            )
        except MerehavenError as error:
            error.result = result
            raise
    return result


def review_sync(agent_name: str, agent: Agent[Any], result: Result, **options: Any) -> Result:
    """`review`, for code with no event loop."""
    return asyncio.run(review(agent_name, agent, result, **options))


def _check_options(agent: Agent[Any], result: Result, options: dict[str, Any]) -> None:
    """Refuse now what would fail, or lose history, only after an approval had been used."""
    inspect.signature(Runner.run).bind(agent, "", **options)
    if result.interruptions and "session" not in options:
        saved = result.to_state().to_json(context_serializer=lambda _: {})
        if saved.get("current_turn_persisted_item_count"):
            raise TypeError('This run has a session, which its state does not keep. Give run_options={"session": …}.')


async def _review_once(
    routes: Routes,
    agent_name: str,
    agent: Agent[Any],
    result: Result,
    run_options: dict[str, Any],
    key: str | None,
    timeout: float | None,
    about: About,
) -> RunResult:
    items = result.interruptions
    calls = [_as_call(item) for item in items]
    own_key = key and digest([key, [item.call_id for item in items], len(result.raw_responses)])
    messages = _conversation(result.to_input_list())
    taken = await decide(routes, agent_name, calls, timeout, key=own_key, messages=messages, **about)
    decided = list(zip(items, taken.decisions, strict=True))
    approved = [(item, decision) for item, decision in decided if decision.action]
    with watching(items) as heard:
        try:
            state = await _decided_state(agent, result, decided)
            resumed = await Runner.run(agent, state, **with_listener(run_options))
        except BaseException as error:
            reports = [heard.reports(item, decision) or [raised(decision, error)] for item, decision in approved]
            await send_reports(routes, taken, chain(*reports))
            raise
    reports = [heard.reports(item, each) or reports_of_unheard(item, each, resumed) for item, each in approved]
    await send_reports(routes, taken, chain(*reports))
    return resumed


def _as_call(item: ToolApprovalItem) -> ToolCall:
    tools = (tool for tool in item.agent.tools if isinstance(tool, FunctionTool) and tool.name == item.name)
    tool = next(tools, None)
    raw = to_json(item.raw_item)
    args = _object_in(item.arguments)
    if args is None:  # A shell command or a patch, which the SDK keeps in other fields.
        shown = {name: value for name, value in raw.items() if name not in ("id", "call_id", "status") and value}
        return ToolCall(item.qualified_name or raw.get("type", "tool"), shown, can_edit=False)
    return ToolCall(
        item.qualified_name or "tool",
        args,
        description=tool.description if tool else "",
        schema=to_json(tool.params_json_schema) if tool else None,
        can_edit=raw.get("type") == "function_call",
    )


def _object_in(arguments: str | None) -> JsonObject | None:
    try:
        args = json.loads(arguments or "")
    except ValueError:
        return None
    return args if isinstance(args, dict) else None


async def _decided_state(
    agent: Agent[Any], result: Result, decided: Sequence[tuple[ToolApprovalItem, Decision]]
) -> RunState[Any]:
    state = result.to_state()
    edits = {
        (item.call_id or "", item.arguments or ""): restore(decision.action.args, _object_in(item.arguments))
        for item, decision in decided
        if decision.action and decision.type == DecisionType.EDIT
    }
    if edits:
        # The SDK has no edits, so the calls are rewritten in the state's saved form.
        saved = _with_edits(state.to_json(context_serializer=lambda _: {}), edits)
        state = await RunState.from_json(agent, saved, context_override=result.context_wrapper.context)
    for pending, (item, decision) in zip(state.get_interruptions(), decided, strict=True):
        edit = edits.get((item.call_id or "", item.arguments or ""))
        is_as_decided = pending.arguments == (item.arguments if edit is None else json.dumps(edit))
        if pending.call_id != item.call_id or not is_as_decided:
            raise RuntimeError("The run’s state differs from what was reviewed, so it was not resumed.")
        if decision.action:
            state.approve(pending)
        else:
            state.reject(pending, rejection_message=refusal_text(decision))
    return state


def _with_edits(saved: Json, edits: Mapping[tuple[str, str], object]) -> Json:
    """A saved state with new arguments for these calls, and without the SDK's fingerprints of their old ones."""
    if isinstance(saved, list):
        return [_with_edits(item, edits) for item in saved]
    if not isinstance(saved, dict):
        return saved
    changed = {name: _with_edits(item, edits) for name, item in saved.items()}
    if (call := (str(saved.get("call_id")), str(saved.get("arguments")))) in edits:
        changed["arguments"] = json.dumps(edits[call])
    if isinstance(fingerprints := changed.get("tool_invocations"), dict):
        for call_id, _ in edits:
            fingerprints.pop(call_id, None)
    return changed


def _conversation(items: Sequence[object]) -> list[JsonObject]:
    messages: list[JsonObject] = []
    names = {}
    for item in to_json(items):
        if "role" in item:
            messages.append({"role": item["role"], "content": item.get("content")})
        elif item.get("type") == "function_call":
            names[item["call_id"]] = item["name"]
            call = {"name": item["name"], "args": _object_in(item["arguments"]) or item["arguments"]}
            messages.append({"type": "ai", "content": "", "tool_calls": [call]})
        elif item.get("type") == "function_call_output":
            messages.append({"type": "tool", "name": names.get(item["call_id"]), "content": as_text(item["output"])})
    return messages
