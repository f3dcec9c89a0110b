"""Several tool calls that pause inside one plain ToolNode."""

import time

import pytest
from langchain_core.messages import ToolMessage
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, interrupt

from reviews.threads.queries.attention import Remedy
from tests.graphs.branches import calling
from tests.world import tool_results

from ..threads.test_attention import apply


def called_by_hand(node):
    return lambda state: node.invoke(state)


@pytest.mark.parametrize("wrap", [lambda node: node, called_by_hand], ids=["as a node", "from a node"])
def test_each_call_gets_its_own_answer_and_acts_once(world, wrap):
    acted, delays = [], {"a": 0, "b": 0.1}

    def pay(to: str):
        """Pay."""
        time.sleep(delays[to])
        acted.append((to, interrupt(f"Pay {to}?")))
        return Command(update={"messages": [ToolMessage("paid a", tool_call_id="a")]}) if to == "a" else "paid b"

    world.host("payer", calling(wrap(ToolNode([pay]))))
    thread = world.start("payer", {"messages": ["Pay both"]})
    delays.update(a=0.1, b=0)
    for payee in "ab":
        world.decide(world.review(thread, f"Pay {payee}"), "respond", message=f"for {payee}")
    assert acted == [("a", "for a"), ("b", "for b")]
    assert tool_results(world.work(thread)) == ["paid a", "paid b"]


def test_asking_one_call_again_leaves_the_call_before_it_alone(world):
    acted = []

    def pay(to: str):
        """Pay."""
        acted.append((to, int(interrupt(f"How much to {to}?"))))

    world.host("payer", calling(ToolNode([pay])))
    thread = world.start("payer", {"messages": ["Pay both"]})
    for answer in ("1", "two"):
        world.decide(world.review(thread), "respond", message=answer)
    assert "Node “tools” raised ValueError" in world.work(thread).cause
    world.decide(world.review(apply(world, thread, Remedy.ASK_AGAIN), "to b"), "respond", message="2")
    assert acted == [("a", 1), ("b", 2)]
