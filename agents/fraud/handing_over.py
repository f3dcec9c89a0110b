"""Handing a case from one analyst to another, and writing the hand-overs out for the reviewer."""

from collections.abc import Sequence
from typing import Any

from langchain.agents import AgentState
from langchain.tools import ToolRuntime
from langchain_core.messages import ToolCall, ToolMessage
from langchain_core.tools import BaseTool, tool
from langgraph.types import Command

from .state import TITLES, Analyst, HandOver, Role, View, case_file

MOST_BETWEEN_TWO = 3
"""Two analysts may pass a case between them this many times. There are three pairs, so every case ends."""
_VIEWS = {"freeze": "Freeze", "release": "Release", "undecided": "No objection"}


def _times_between(one: Role, other: Role, hand_overs: Sequence[HandOver]) -> int:
    return sum({each["by"], each["to"]} == {one, other} for each in hand_overs)


def hand_over_tool(by: Analyst) -> BaseTool:
    @tool
    def hand_over(to: Role, view: View, note: str, runtime: ToolRuntime) -> Command[Role]:
        """Give the case to a colleague, with your view of it and your reasons."""
        messages = runtime.state["messages"]
        if _times_between(by, to, case_file(messages).hand_overs) >= MOST_BETWEEN_TWO:
            to = "arbiter"
        done = ToolMessage(
            f"{TITLES[by]} → {TITLES[to]}",
            name="hand_over",
            tool_call_id=runtime.tool_call_id,
            artifact=HandOver(by=by, to=to, view=view, note=note),
        )
        return Command(graph=Command.PARENT, goto=to, update={"messages": [*messages, done]})

    return hand_over


def describe(tool_call: ToolCall, state: AgentState[Any], runtime: object) -> str:
    """Write the hand-overs as Markdown, for the middleware to send with the proposed call."""
    case = case_file(state["messages"])
    last = case.hand_overs[-1]
    if last["to"] != "arbiter":
        how = "Nobody disagrees, so the case handler proposes"
    elif case.failed_reads():
        how = "A record could not be read, so the arbiter proposes"
    else:
        how = "The analysts went back and forth, so the arbiter proposes"
    steps = [
        f"{number}. **{TITLES[each['by']]} → {TITLES[each['to']]}: {_VIEWS[each['view']]}.** {each['note']}"
        for number, each in enumerate(case.hand_overs, 1)
    ]
    decision = tool_call["args"]["decision"]
    other = "release" if decision == "freeze" else "freeze"
    return "\n\n".join(
        [
            f"{how} a **{decision}** of {case.account.name}’s account, which is now {case.account.status}.",
            "\n".join(steps),
            f"To {other} it instead, edit the decision and its reason. A rejection leaves the account as it is.",
        ]
    )
