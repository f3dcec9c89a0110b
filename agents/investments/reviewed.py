"""The two stock agents: `create_agent` with `HumanInTheLoopMiddleware`, one for the plan and one for the trades."""

from typing import Any, cast

from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, InterruptOnConfig
from langchain_core.messages import ToolCall

from ..bank.portfolios import FUNDS, Portfolio
from ..planning import agreeing
from ..planning.tables import table
from ..scripted import Scripted
from .plans import PLANNER
from .scripts import put_plan_forward, put_trades_forward, results_in
from .state import State, portfolio_in
from .tools import follow_investment_plan, get_draft, place_trades
from .wording import pounds

_STATE: Any = State  # The middleware adds the keys of `AgentState` to it.


def holdings_table(portfolio: Portfolio) -> str:
    rows = [
        (each["fund"], str(FUNDS[each["fund"]].risk), pounds(each["value"]), pounds(each["cost"]), each["restriction"])
        for each in portfolio["holdings"]
    ]
    rows.append(("Cash", "", pounds(portfolio["cash"]), "", ""))
    profile = (
        f"The client’s risk profile is {portfolio['risk_profile']}, set {portfolio['months_since_profile']} months ago."
    )
    return f"{profile}\n\n{table(('Holding', 'Risk', 'Value', 'Cost', 'Restriction'), rows)}"


def _describe_plan(tool_call: ToolCall, state: AgentState[Any], runtime: object) -> str:
    case = cast(State, state)
    parts = [f"**Why there is a new plan:** {case['why_replanned']}"] if case["replans"] else []
    if case["portfolio"]:
        parts.append(holdings_table(case["portfolio"]))
    parts.append(agreeing.described(PLANNER, case))
    parts.append("The steps only read and draft. Nothing is traded until you have approved the trades.")
    return "\n\n".join(parts)


def _describe_trades(tool_call: ToolCall, state: AgentState[Any], runtime: object) -> str:
    faults = results_in(state["messages"])[-1].artifact.get("faults")
    parts = [f"**Why this is back:** {' '.join(faults)} Nothing has been placed."] if faults else []
    parts.append(holdings_table(portfolio_in(cast(State, state))))
    parts.append(
        "You can edit the trades, and the proposal’s words above “The trades:”. "
        "Edited trades are checked again, and come back with their own figures before anything is placed."
    )
    return "\n\n".join(parts)


def _reviewing(tool: str, describe: Any) -> HumanInTheLoopMiddleware[Any, Any, Any]:
    terms = InterruptOnConfig(allowed_decisions=["approve", "edit", "reject"], description=describe)
    return HumanInTheLoopMiddleware({tool: terms})


plan_agent = create_agent(
    Scripted(script=put_plan_forward),
    [follow_investment_plan],
    middleware=[_reviewing(follow_investment_plan.name, _describe_plan)],
    state_schema=_STATE,
)
trades_agent = create_agent(
    Scripted(script=put_trades_forward),
    [get_draft, place_trades],
    middleware=[_reviewing(place_trades.name, _describe_trades)],
    state_schema=_STATE,
)
