"""Graphs that leave a mark in the folder `EFFECTS`, so that a journey can count what really happened."""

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


class Job(TypedDict, total=False):
    name: str
    linger: str
    """`before` or `after` the question, it waits until the file `go` exists."""
    answer: str


def mark(file, name):
    with Path(os.environ["EFFECTS"], file).open("a") as marks:
        marks.write(f"{name} {os.getppid()}\n")


def linger(state, where):
    if state.get("linger") == where:
        mark("lingering", state["name"])
        while not Path(os.environ["EFFECTS"], "go").exists():
            time.sleep(0.05)


def ask(state):
    linger(state, "before")
    return {"answer": interrupt(f"Go ahead for {state['name']}?")}


def act(state):
    linger(state, "after")
    mark("done", state["name"])


job = StateGraph(Job).add_sequence([ask, act]).add_edge(START, "ask").compile()


class Metered(BaseChatModel):
    model: str = "metered-1"

    @property
    def _llm_type(self):
        return "metered"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        calls = (
            [] if messages[-1].type == "tool" else [{"id": "1", "name": "credit", "args": {"who": messages[0].text}}]
        )
        usage = {"input_tokens": 100, "output_tokens": 7, "total_tokens": 107}
        message = AIMessage("Done.", tool_calls=calls, usage_metadata=usage)
        return ChatResult(generations=[ChatGeneration(message=message)])


@tool
def credit(who: str) -> str:
    """Credit someone."""
    return f"credited {who}"


metered = create_agent(Metered(), [credit], middleware=[HumanInTheLoopMiddleware({"credit": True})])
