"""The reason-and-act loop: LangChain's `create_agent`, bounded and interrupted by its stock middleware."""

from typing import Any

from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import (
    AgentMiddleware,
    HumanInTheLoopMiddleware,
    ModelCallLimitMiddleware,
    ToolRetryMiddleware,
)
from langchain_core.messages import HumanMessage, ToolCall

from ..asking import author
from ..bank.service import Unavailable
from ..wording import round_pounds
from . import trace
from .state import State
from .tools import CHECKS, TOOLS, ask_underwriter
from .underwriter import INSTRUCTIONS, Underwriter

MAX_TURNS = 10
_WHY = {
    "income": "The stated income is more than the employer confirms, and only an underwriter may choose which to use.",
    "office": "A politically exposed person may borrow only after enhanced checks, which the agent cannot make.",
}


class Case(AgentState[Any]):
    customer_id: str
    name: str


def _describe(tool_call: ToolCall, state: AgentState[Any], runtime: object) -> str:
    """Describe a question with its reason and the trace, since the middleware shows a reviewer nothing else."""
    so_far = trace.trace_of(state["messages"])
    rows = [f"| {row['step']} | {row['result'].replace('|', '/')} |" for row in trace.rows(so_far["steps"])]
    table = "\n".join(["| Step | Result |", "|---|---|", *rows]) if rows else "It has checked nothing yet."
    why = f"**Why it asks**\n\n{_WHY[tool_call['args']['topic']]}"
    return f"{why}\n\n**The trace so far**\n\n{table}\n\nIts steps were chosen by {author(so_far['consulted'])}."


_MIDDLEWARE: list[AgentMiddleware[Any, Any, Any]] = [
    ModelCallLimitMiddleware(thread_limit=MAX_TURNS, exit_behavior="end"),
    ToolRetryMiddleware(
        max_retries=1,
        tools=[each.name for each in CHECKS],
        retry_on=(Unavailable,),
        initial_delay=0.05,
        on_failure=lambda error: f"The {error} service failed twice.",
    ),
    HumanInTheLoopMiddleware(
        {ask_underwriter.name: {"allowed_decisions": ["respond", "reject"], "description": _describe}}
    ),
]
loop = create_agent(Underwriter(), TOOLS, system_prompt=INSTRUCTIONS, middleware=_MIDDLEWARE, state_schema=Case)


async def investigate(state: State) -> State:
    """Run the loop. It is given the sum, and never the customer's own words."""
    opening = HumanMessage(f"Triage an application to borrow {round_pounds(state['loan'])}.")
    case: Any = {"messages": [opening], "customer_id": state["customer_id"], "name": state["name"]}
    ran = trace.trace_of((await loop.ainvoke(case))["messages"])
    return State(steps=ran["steps"], consulted=ran["consulted"])
