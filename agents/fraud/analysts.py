"""The analysts and the arbiter. Each is LangChain's `create_agent`, with its stock middleware and the bank's tools."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import (
    AgentMiddleware,
    HumanInTheLoopMiddleware,
    ModelCallLimitMiddleware,
    ToolCallRequest,
    ToolRetryMiddleware,
)
from langchain_core.messages import ToolMessage
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command

from ..bank.fraud_records import AccountStatus
from ..scripted import Scripted
from .bank import ACT, TOOLS, BankError, read_account
from .handing_over import describe, hand_over_tool
from .rules_model import play
from .state import RECORDS, CaseFile, Role, case_file

MOST_TURNS = 3
"""Each time that they have the case: to read, to propose, and to hear the result."""
_MAY_PROPOSE = ("case_handler", "arbiter")
Result = ToolMessage | Command[Any]


class CheckBeforeActing(AgentMiddleware[Any, Any, Any]):
    """Stops a freeze or a release that has an objection. The refusal's artifact is the reason, for the report."""

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Result]]
    ) -> Result:
        call = request.tool_call
        if call["name"] == ACT and (why := await _objection(call["args"], case_file(request.state["messages"]))):
            refusal = f"It was not carried out. {why}"
            return ToolMessage(refusal, artifact=why, name=ACT, tool_call_id=call["id"], status="error")
        return await handler(request)


async def _objection(args: dict[str, Any], case: CaseFile) -> str:
    """Why an approved decision must not be carried out. Empty if it may be."""
    shown = case.account
    if args.get("customer_id") != shown.customer_id:  # A reviewer can edit it.
        return "The decision names another customer than the alert does."
    if args.get("decision") != "release" or shown.status == "frozen":
        return ""
    # The reviewer was shown an open account, so did not agree to lift a freeze.
    try:
        latest = AccountStatus.model_validate_json(await read_account(shown.customer_id))
    except BankError as error:
        return str(error)
    return "The account was frozen while this release waited, and that stands." if latest.status == "frozen" else ""


def make_agent(role: Role) -> CompiledStateGraph[Any, Any, Any, Any]:
    tools = []
    middleware: list[AgentMiddleware[Any, Any, Any]] = [ModelCallLimitMiddleware(thread_limit=MOST_TURNS)]
    if role != "arbiter":
        tools += [TOOLS[RECORDS[role]], hand_over_tool(role)]
        retry = ToolRetryMiddleware(
            tools=[RECORDS[role]], max_retries=1, retry_on=(BankError,), initial_delay=0.05, on_failure=str
        )
        middleware.append(retry)
    if role in _MAY_PROPOSE:
        tools.append(TOOLS[ACT])
        review = HumanInTheLoopMiddleware(
            {ACT: {"allowed_decisions": ["approve", "edit", "reject"], "description": describe}}
        )
        middleware += [review, CheckBeforeActing()]
    return create_agent(Scripted(script=partial(play, role)), tools, middleware=middleware, name=role)
