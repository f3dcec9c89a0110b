"""What works under plain LangGraph works here."""

import math
import operator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Annotated

import pytest
from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt
from typing_extensions import TypedDict

from benchmarks.stack import eventually

from ..graphs.outside import Notes, chain


@dataclass
class Branch:
    town: str
    floor: int = 1


def at_a_branch():
    def note(state, config, runtime):
        return {"log": [[runtime.context.town, config["configurable"]["model"]]]}

    nodes = [("before", note), ("ask", lambda _: {"text": interrupt("Go on?")}), ("after", note)]
    return StateGraph(Notes, context_schema=Branch).add_sequence(nodes).add_edge(START, "before").compile()


def test_context_and_configurable_reach_every_run(world):
    world.host("branch", at_a_branch())
    body = {"agent": "branch", "input": {}, "context": {"town": "Hull"}, "configurable": {"model": "small"}}
    reply = world.api(world.service).post("threads/", body)
    thread = world.work(world.host("branch").threads.get(pk=reply.json()["id"]))
    world.decide(world.review(thread), "respond", message="Yes")
    assert world.work(thread).values["log"] == [["Hull", "small"]] * 2


@pytest.mark.parametrize(
    ("given", "field", "named"),
    [
        ({}, "context", "town"),
        ({"context": {"town": "Hull", "twon": "x"}}, "context", "twon"),
        ({"context": ["Hull"]}, "context", "object"),
        ({"context": {"town": "Hull"}, "configurable": {"thread_id": "another’s"}}, "configurable", "thread_id"),
    ],
)
def test_a_context_that_is_sure_to_fail_is_refused_at_once(world, given, field, named):
    world.host("branch", at_a_branch())
    reply = world.api(world.service).post("threads/", {"agent": "branch", "input": {}} | given)
    assert (reply.status_code, field in reply.text, named in reply.text) == (400, True, True)


class Counted(TypedDict):
    steps: Annotated[int, operator.add]


def counting_to(number):
    builder = StateGraph(Counted).add_node("count", lambda _: {"steps": 1}).add_edge(START, "count")
    return builder.add_conditional_edges("count", lambda state: "count" if state["steps"] < number else END).compile()


@pytest.mark.parametrize(
    ("own", "operators", "status"),
    [
        (120, None, "finished"),
        (None, None, "failed"),
        (50, None, "failed"),
        (120, 60, "failed"),
        (None, 120, "finished"),
    ],
)
def test_a_graphs_own_step_limit_holds_unless_the_operator_sets_a_lower(world, settings, own, operators, status):
    settings.MEREHAVEN_STEP_LIMIT = operators
    world.host("counter", counting_to(105).with_config(recursion_limit=own) if own else counting_to(105))
    assert world.start("counter", {"steps": 0}).status == status


def test_a_factorys_clean_up_runs(world):
    events = []

    @asynccontextmanager
    async def factory():
        events.append("opened")
        yield chain(("work", lambda _: events.append("ran")))
        events.append("closed")

    world.host("scoped", factory)
    eventually(lambda: events == ["opened", "closed"])
    assert world.start("scoped").status == "finished"
    eventually(lambda: events[2:] == ["opened", "ran", "closed"])


@pytest.mark.parametrize("value", ["a\0b", math.inf, 2**70])
def test_a_value_that_json_cannot_hold_comes_back_unchanged(world, value):
    seen = []
    world.host("odd", chain(("write", lambda _: {"text": value}), ("ask", lambda s: seen.append([interrupt(s), s]))))
    world.decide(world.review(world.start("odd")), "respond", message="Yes")
    assert seen[0][1]["text"] == value
