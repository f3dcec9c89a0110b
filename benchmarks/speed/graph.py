"""The graphs that every contender runs. They import nothing of Merehaven's."""

import asyncio
import time
from typing import Any, TypedDict

from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

ACCEPT = [{"type": "accept", "args": None}]


class State(TypedDict, total=False):
    amount: int
    is_approved: bool
    paid: int
    seconds: float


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


async def wait_for_a_model(state: State) -> State:
    await asyncio.sleep(state["seconds"])
    return {}


def wait_in_a_thread(state: State) -> State:
    time.sleep(state["seconds"])
    return {}


async def block_the_loop(state: State) -> State:
    return wait_in_a_thread(state)


def _after(first: Any) -> Any:
    nodes: list[Any] = [("model", first), ask, pay]
    return StateGraph(State).add_sequence(nodes).add_edge(START, "model").compile()


waits = _after(wait_for_a_model)
waits_in_a_thread = _after(wait_in_a_thread)
blocks = _after(block_the_loop)


def speak(state: MessagesState) -> Any:
    return {"messages": [("ai", f"Reply {len(state['messages'])}. " + "Here is what I found in your account. " * 8)]}


def listen(state: MessagesState) -> Any:
    ask({"amount": 25})
    return {"messages": [("human", "Thank you. What about the month before that?")]}


_turns = StateGraph(MessagesState).add_sequence([speak, listen])
conversation = _turns.add_edge(START, "speak").add_edge("listen", "speak").compile()
