"""The nodes that read the complaint and make the first plan."""

from typing import cast

from langchain_core.messages import HumanMessage
from pydantic import Field

from .. import chat
from ..bank import files
from ..planning.state import starting
from ..turns import begin
from . import plans
from .grievances import named_in
from .state import Grievance, State


class Reading(chat.Reply):
    grievances: list[Grievance] = Field(max_length=4)


_READ = chat.Prompt(
    "complaints.read",
    Reading,
    "List the grievances in a bank customer's complaint. fee: a fee or a charge. delay: a payment that was late. "
    "service: how they were treated. card: a card that was blocked.",
)


def understand(state: State) -> State:
    turn = begin(state, "final_response")
    fresh = State(messages=[HumanMessage(state["message"])], policy={}, merits={}, signs=[], awards=[])
    return turn | fresh | cast(State, starting([]))


def plan(state: State) -> State:
    named = named_in(state["message"])
    facts = {"name": state["name"], "complaint": state["message"]}
    reading, consulted = _READ.consult([], facts, rules=Reading(grievances=named))
    grievances = list(dict.fromkeys(reading.grievances))
    incidents = files.INCIDENTS.try_reading(state["customer_id"])
    obstacle = "" if grievances else "It names no grievance that the agent can look into"
    return State(
        grievances=grievances,
        named=named,
        incidents=incidents,
        consulted=consulted,
        proposed=plans.first_plan(grievances),
        obstacle=obstacle if incidents else "The incident log could not be read",
    )
