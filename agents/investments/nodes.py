"""The nodes around the plan: starting, agreeing it, saying what came of it, and asking a person to take over."""

import json
from typing import Any, cast

from langchain_core.messages import AIMessage, HumanMessage
from langgraph.types import interrupt

from ..bank import portfolios
from ..phrasing import WANT, Phrasing
from ..planning import agreeing
from ..planning.state import Planning, starting
from .plans import FIRST_PLAN, PLANNER
from .reviewed import plan_agent
from .scripts import rejection_in, results_in
from .state import State

_REBALANCE = Phrasing(rf"(?:(?:{WANT}|(?:can|could|would|will) you|go ahead and) )?re-?balance", alone="(?!)")


def _say(text: str) -> State:
    return State(reply=text, messages=[AIMessage(text)])


def _refusal(state: State, client: str) -> str:
    """What to reply if no rebalancing can start. Empty if one can."""
    if client != state["customer_id"] or not portfolios.is_client(client):
        return "I cannot find any investments for that customer here."
    if not _REBALANCE.is_in(state["message"]):
        return "I have proposed no trades. I can only rebalance: if you want that, write “Rebalance my portfolio”."
    return ""


def plan(state: State) -> State:
    # A thread stays with its first client, whatever later input claims.
    client = state.get("first_customer_id") or state["customer_id"]
    request = HumanMessage(state["message"])
    if reply := _refusal(state, client):
        return State(first_customer_id=client, reply=reply, messages=[request, AIMessage(reply)])
    fresh = State(first_customer_id=client, messages=[request], portfolio=None, reply="")
    return fresh | cast(State, starting(FIRST_PLAN))


def agree_plan(state: State) -> Planning:
    """Put the plan to a reviewer. The exchange is kept out of the client's conversation."""
    case: Any = state | State(messages=[HumanMessage(json.dumps(state["proposed"]))])
    (result,) = results_in(plan_agent.invoke(case)["messages"])
    if result.status == "error":
        return agreeing.rejected(PLANNER, state, rejection_in(result) or "")
    return agreeing.agreed(state, result.artifact["steps"])


def conclude(state: State) -> State:
    """Say what happened, from the tool's reply and not from what was proposed."""
    result = results_in(state["messages"])[-1]
    found = result.artifact or {}
    if not state["trades"]:
        return _say("Your holdings are as near to our allocation as they need to be, so no trades are needed.")
    if "reference" in found:
        return _say(f"{found['proposal']}\n\nWe have placed these trades. Your reference is {found['reference']}.")
    if "is_outdated" in found:
        return _say("Your holdings changed during our checks, so nothing was traded. Please ask again.")
    if "faults" in found:
        return State(obstacle=f"The trades could not be agreed. {' '.join(found['faults'][:3])}")
    if (message := rejection_in(result)) is not None:
        return State(obstacle=f"Its trades were rejected. {message}")
    return State(obstacle=f"The agent has no confirmation of any trade. The last that it heard was: {result.text}")


def escalate(state: State) -> State:
    asked = {"question": "Take over a rebalancing. What should I tell the client?", "why": state["obstacle"]}
    return _say(interrupt(asked, response_schema=str))
