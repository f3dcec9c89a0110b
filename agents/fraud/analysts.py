"""The analysts and the arbiter. Each is LangChain's `create_agent`, with its stock middleware and the bank's tools."""

from collections.abc import Awaitable, Callable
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

from .bank import ACT, TOOLS, BankError
from .handing_over import describe, hand_over_tool
from .rules_model import RulesModel
from .state import RECORDS, AnalystState, Role

MOST_TURNS = 3
"""Each time that they have the case: to read, to propose, and to hear the result."""
_MAY_PROPOSE = ("case_handler", "arbiter")
Result = ToolMessage | Command[Any]


class OnlyThisCustomer(AgentMiddleware[Any, Any, Any]):
    """Refuses a call that names another customer, as a reviewer's edit could."""

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Result]]
    ) -> Result:
        call = request.tool_call
        if call["name"] == ACT and call["args"].get("customer_id") != request.state["customer_id"]:
            refusal = "The decision names another customer than the alert does, so it was not carried out."
            return ToolMessage(refusal, name=ACT, tool_call_id=call["id"], status="error")
        return await handler(request)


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
        middleware += [review, OnlyThisCustomer()]
    return create_agent(RulesModel(role=role), tools, middleware=middleware, state_schema=AnalystState, name=role)
