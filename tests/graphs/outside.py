"""One graph for each dialect. None imports Merehaven, so `langgraph dev` can serve this file too."""

import operator
import time
from typing import Annotated, Literal

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.func import entrypoint, task
from langgraph.graph import END, START, StateGraph
from langgraph.types import Send, interrupt
from pydantic import BaseModel, Field
from typing_extensions import TypedDict


class Notes(TypedDict, total=False):
    log: Annotated[list, operator.add]
    text: str


def chain(*nodes, **breakpoints):
    builder = StateGraph(Notes).add_sequence(nodes)
    first = nodes[0][0] if isinstance(nodes[0], tuple) else nodes[0].__name__
    return builder.add_edge(START, first).compile(**breakpoints)


def asking(payload, **options):
    return chain(("ask", lambda state: {"log": [interrupt(payload, **options)]}))


class Script(BaseChatModel):
    """Makes its tool calls, and signs off once they have been answered."""

    calls: list

    @property
    def _llm_type(self):
        return "script"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        answered = messages[-1].type == "tool"
        message = AIMessage("All done.") if answered else AIMessage("", tool_calls=self.calls)
        return ChatResult(generations=[ChatGeneration(message=message)])


@tool
def credit(account: str, amount: float) -> str:
    """Credit an account."""
    return f"credited {amount} to {account}"


@tool
def text_customer(words: str) -> str:
    """Send the customer a text."""
    return f"texted {words}"


CALLS = [
    {"id": "first", "name": "credit", "args": {"account": "A-7", "amount": 120}},
    {"id": "second", "name": "text_customer", "args": {"words": "Credited."}},
]
GATED = {"credit": True, "text_customer": {"allowed_decisions": ["approve", "reject"]}}

batched, per_call = (
    create_agent(
        Script(calls=CALLS), [credit, text_customer], middleware=[HumanInTheLoopMiddleware(GATED, interrupt_mode=mode)]
    )
    for mode in ("batched", "per_call")
)

question = asking("Which branch holds the account?")
own_format = asking({"question": "Waive the fee?", "case": "K-9", "fee": 35})
inbox = asking(
    [
        {
            "action_request": {"action": "freeze_card", "args": {"days": 7, "notify": True}},
            "config": {"allow_accept": True, "allow_edit": True, "allow_ignore": True, "allow_respond": True},
            "description": "The card was used **abroad**.",
        }
    ]
)
ask_user = asking(
    {
        "type": "ask_user",
        "questions": [
            {"question": "Which currency?", "type": "multiple_choice", "choices": [{"value": "EUR"}, {"value": "USD"}]},
            {"question": "What is it for?", "type": "text"},
        ],
    }
)


class Overdraft(BaseModel):
    verdict: Literal["extend", "keep", "close"]
    ceiling: int = Field(ge=0, le=3000)
    remark: str = ""


def fill_in(state):
    return {"log": [interrupt({"asked_for": 2800}, response_schema=Overdraft).model_dump()]}


def both(state):
    return {"log": [interrupt("Surname?"), interrupt("Postcode?")]}


def stamped(state):
    return {"log": [interrupt({"question": "Send it?", "at": time.time_ns() // 1000})]}


def compose(state):
    return {"text": "Dear customer", "log": ["composed"]}


def send(state):
    return {"log": [f"sent: {state['text']}"]}


typed = chain(fill_in)
same_node = chain(both)
timestamped = chain(stamped)
stop_before = chain(compose, send, interrupt_before=["send"])
stop_after = chain(compose, send, interrupt_after=["compose"])
stop_twice = chain(compose, send, ("file", lambda state: {"log": ["filed"]}), interrupt_before=["send", "file"])
sequential = chain(
    ("one", lambda state: {"log": [interrupt("One?")]}), ("two", lambda state: {"log": [interrupt("Two?")]})
)
subgraph = chain(("inner", same_node))
stop_in_subgraph = chain(("inner", stop_before))

loop = (
    StateGraph(Notes)
    .add_node("again", lambda state: {"log": [interrupt("Another round?")]})
    .add_edge(START, "again")
    .add_conditional_edges("again", lambda state: END if len(state["log"]) == 2 else "again", ["again", END])
)


def make_parallel(config):
    async def vet(item):
        return {"log": [f"{item['name']}={interrupt('Vet ' + item['name'] + '?')}"]}

    builder = StateGraph(Notes).add_node("vet", vet)
    return builder.add_conditional_edges(START, lambda state: [Send("vet", {"name": name}) for name in "xyz"], ["vet"])


@task
def confirm(what):
    return interrupt(f"Confirm {what}?")


@entrypoint()
def functional(given):
    return {"log": [confirm("first").result(), confirm("second").result()]}
