"""Handing a case from one analyst to another, and at last to the reviewer."""

from collections.abc import Sequence
from typing import Any

from langchain.agents import AgentState
from langchain.tools import ToolRuntime
from langchain_core.messages import AIMessage, ToolCall
from langchain_core.tools import BaseTool, tool
from langgraph.types import Command

from .state import TITLES, Analyst, HandOver, Role, View, case_file

MOST_BETWEEN_TWO = 3
"""Two analysts may pass a case between them this many times. There are three pairs, so every case ends."""
_VIEWS = {"freeze": "I would freeze.", "release": "I would release.", "undecided": "I take no side."}


def _times_between(one: Role, other: Role, hand_overs: Sequence[HandOver]) -> int:
    return sum({each["by"], each["to"]} == {one, other} for each in hand_overs)


def hand_over_tool(by: Analyst) -> BaseTool:
    @tool
    def hand_over(to: Role, view: View, note: str, runtime: ToolRuntime) -> Command[Role]:
        """Give the case to a colleague, with your view of it and your reasons."""
        messages = runtime.state["messages"]
        if _times_between(by, to, case_file(messages).hand_overs) >= MOST_BETWEEN_TWO:
            note += " We have gone back and forth, so please settle it."
            to = "arbiter"
        said = AIMessage(
            f"{TITLES[by]} → {TITLES[to]}. {_VIEWS[view]}\n{note}",
            response_metadata={"hand_over": HandOver(by=by, to=to, view=view)},
        )
        # The note takes the place of this call, so that the reviewer reads it as the analyst's own words.
        return Command(graph=Command.PARENT, goto=to, update={"messages": [*messages[:-1], said]})

    return hand_over


def describe(tool_call: ToolCall, state: AgentState[Any], runtime: object) -> str:
    """Say who proposes what, in Markdown, for the middleware to send with the call."""
    case = case_file(state["messages"])
    last = case.hand_overs[-1]
    if last["to"] != "arbiter":
        how = "Nobody disagrees, so the case handler proposes"
    elif case.failed_reads():
        how = "A record could not be read, so the arbiter proposes"
    else:
        how = "The analysts went back and forth, so the arbiter proposes"
    decision = tool_call["args"]["decision"]
    other = "release" if decision == "freeze" else "freeze"
    return "\n\n".join(
        [
            f"{how} a **{decision}** of {case.account.name}’s account. It is {case.account.status} at present.",
            f"To {other} it instead, edit the decision and its reason. A rejection leaves the account as it is.",
        ]
    )
