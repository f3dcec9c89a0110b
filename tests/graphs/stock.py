"""Stock graphs that every release can host. Each action adds a line to the file `actions` in the folder `EFFECTS`."""

import os
import time
from pathlib import Path

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt
from typing_extensions import TypedDict


class Case(TypedDict, total=False):
    name: str
    result: str


def act(name, action):
    with Path(os.environ["EFFECTS"], "actions").open("a") as actions:
        actions.write(f"{name}: {action}\n")
    return action


class Clerk(BaseChatModel):
    """Credits and texts whoever the first message names, and then signs off."""

    @property
    def _llm_type(self):
        return "clerk"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        name = messages[0].text
        calls = [
            {"id": "first", "name": "credit", "args": {"name": name, "amount": 120}},
            {"id": "second", "name": "text_customer", "args": {"name": name}},
        ]
        message = AIMessage("All done.") if messages[-1].type == "tool" else AIMessage("", tool_calls=calls)
        return ChatResult(generations=[ChatGeneration(message=message)])


@tool
def credit(name: str, amount: int) -> str:
    """Credit a customer."""
    return act(name, f"credited {amount}")


@tool
def text_customer(name: str) -> str:
    """Send a customer a text."""
    return act(name, "texted")


def clerk(mode):
    gated = HumanInTheLoopMiddleware({"credit": True, "text_customer": True}, interrupt_mode=mode)
    return create_agent(Clerk(), [credit, text_customer], middleware=[gated])


def chain(*nodes, **breakpoints):
    return StateGraph(Case).add_sequence(nodes).add_edge(START, nodes[0].__name__).compile(**breakpoints)


def move_account(state):
    branch = interrupt("Which branch?")
    return {"result": act(state["name"], f"moved to {branch}")}


def pay(state):
    if interrupt("Pay?"):
        return {"result": act(state["name"], "paid")}
    return {"result": "not paid"}


def pay_and_hang(state):
    if interrupt("Pay?"):
        with Path(os.environ["EFFECTS"], "attempts").open("a") as attempts:
            attempts.write("paid\n")
        time.sleep(600)


def compose(state):
    return {"result": "Dear customer"}


def send(state):
    return {"result": act(state["name"], f"sent {state['result']}")}


def waive(state):
    answer = interrupt({"question": "Waive the fee?", "fee": 35})
    if answer["waive"]:
        return {"result": act(state["name"], f"waived {answer['fee']}")}
    return {"result": "not waived"}


def register(state):
    surname = interrupt("Surname?")
    postcode = interrupt("Postcode?")
    return {"result": act(state["name"], f"registered {surname} at {postcode}")}


batched = clerk("batched")
per_call = clerk("per_call")
question = chain(move_account)
yes_or_no = chain(pay)
hanging = chain(pay_and_hang)
stop_before = chain(compose, send, interrupt_before=["send"])
waiver = chain(waive)
two_questions = chain(register)
