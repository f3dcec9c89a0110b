"""The three-node graph that every contender resumes. It imports nothing of Merehaven's."""

from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

ACCEPT = [{"type": "accept", "args": None}]


class State(TypedDict, total=False):
    amount: int
    is_approved: bool
    paid: int


def propose(state: State) -> State:
    return {"amount": state["amount"]}


def ask(state: State) -> State:
    request = {
        "action_request": {"action": "pay", "args": {"amount": state["amount"], "currency": "GBP"}},
        "config": {"allow_accept": True, "allow_edit": True, "allow_respond": False, "allow_ignore": True},
        "description": "Pay the supplier.",
    }
    return {"is_approved": interrupt([request])[0]["type"] == "accept"}


def pay(state: State) -> State:
    return {"paid": state["amount"] if state["is_approved"] else 0}


graph = StateGraph(State).add_sequence([propose, ask, pay]).add_edge(START, "propose").compile()
