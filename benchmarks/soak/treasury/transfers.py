"""A stock agent on a bare `interrupt()`, whose synchronous first node waits as a model would."""

import time
from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt


class State(TypedDict, total=False):
    amount: int
    seconds: float
    sent: int


def think(state: State) -> State:
    time.sleep(state["seconds"])
    return {}


def send(state: State) -> State:
    if interrupt(f"Transfer {state['amount']} to the deposit account?"):
        return {"sent": state["amount"]}
    return {"sent": 0}


graph = StateGraph(State).add_sequence([think, send]).add_edge(START, "think").compile()
