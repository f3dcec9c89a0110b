"""The nodes that read the complaint, plan, and plan again."""

import re

from langchain_core.messages import HumanMessage
from pydantic import Field

from .. import chat
from ..bank import files
from ..turns import begin
from . import plans
from .state import Grievance, State

_WORDS: dict[Grievance, str] = {
    "fee": r"fees?|charged?s?|overcharg\w+",
    "delay": r"delay\w*|late|held( up)?|took \w+ days|(did not|didn['’]t|never) arrive\w*",
    "service": r"rude|on hold|hung up|cut (me )?off|ignored|unhelpful|service|nobody (answered|called)",
    "card": r"card\b[^.]{0,40}\b(blocked|frozen|stopped)|(blocked|froze|stopped) my (\w+ )?card",
}


class Reading(chat.Reply):
    grievances: list[Grievance] = Field(max_length=4)


_READ = chat.Prompt(
    "complaints.read",
    Reading,
    "List the grievances in a bank customer's complaint. fee: a fee or a charge. delay: a payment that was late. "
    "service: how they were treated. card: a card that was blocked.",
)


def understand(state: State) -> State:
    message = state["message"]
    turn = begin(state, "final_response")
    fresh = turn | State(messages=[HumanMessage(message)], obstacle="", todo=[], done=[], replans=0, why_replanned="")
    return fresh | State(discovered=[], policy={}, merits={}, signs=[], awards=[])


def plan(state: State) -> State:
    named = [kind for kind, words in _WORDS.items() if re.search(rf"\b({words})\b", state["message"], re.I)]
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


def revised(state: State) -> list[str]:
    """The rest of the plan as the agent would now have it."""
    todo = [*plans.judging(state["discovered"]), *state["todo"]]
    return plans.mended(todo, done=state["done"], grievances=state["grievances"])


def is_workable(state: State) -> bool:
    return state["todo"] == plans.mended(state["todo"], done=state["done"], grievances=state["grievances"])


def replan(state: State) -> State:
    found = " and ".join(plans.ABOUT[kind] for kind in state["discovered"])
    why = f"The records show that what went wrong also led to {found}" if found else "The edited plan cannot be run"
    return State(proposed=revised(state), why_replanned=why, replans=state["replans"] + 1, discovered=[])
