"""What works under plain LangGraph works here."""

import math
import operator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Annotated, Literal

import pytest
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import interrupt
from typing_extensions import TypedDict

from benchmarks.stack import eventually
from reviews.domain.errors import Invalid
from reviews.queue.forms.from_schema import build_form

from ..graphs.outside import Notes, asking, chain
from ..world import tool_results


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
        ({"context": {"floor": 2}}, "context", "town"),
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


@pytest.mark.parametrize("value", ["a\0b", math.inf])
def test_a_value_that_json_cannot_hold_comes_back_unchanged(world, value):
    seen = []
    world.host("odd", chain(("write", lambda _: {"text": value}), ("ask", lambda s: seen.append([interrupt(s), s]))))
    world.decide(world.review(world.start("odd")), "respond", message="Yes")
    assert seen[0][1]["text"] == value


@pytest.mark.parametrize("is_async", [False, True])
def test_a_subgraph_may_save_no_checkpoints(world, is_async):
    inner = chain(("count", lambda _: {"text": "counted"}), checkpointer=False)

    async def consult_later(state):
        return await inner.ainvoke({})

    world.host("outer", chain(("consult", consult_later if is_async else lambda _: inner.invoke({}))))
    assert world.start("outer").values["text"] == "counted"


@tool
def post(parcel: int, speed: Literal["slow", "fast"], note: str = "") -> str:
    """Post a parcel."""
    return f"{parcel} {speed} {note}".strip()


@pytest.fixture
def before_posting(world):
    calls = [{"name": "post", "args": {"parcel": number, "speed": "slow"}, "id": str(number)} for number in (1, 2)]
    nodes = [("model", lambda _: {"messages": [AIMessage("", tool_calls=calls)]}), ("tools", ToolNode([post]))]
    builder = StateGraph(MessagesState).add_sequence(nodes).add_edge(START, "model")
    world.host("poster", builder.compile(interrupt_before=["tools"]))
    return world.start("poster", {"messages": ["Post them"]})


def test_the_calls_at_a_breakpoint_are_shown_and_their_arguments_can_be_edited(world, before_posting):
    review = world.review(before_posting)
    proposal = review.snapshot.proposal
    assert [call["args"]["parcel"] for call in proposal.action.args["tool_calls"]] == [1, 2]

    posted = {"args.tool_calls.1.args.speed": ["fast"], "args.tool_calls.1.args.note": ["Fragile"]}
    form = build_form(proposal.edit_schema, name="args", title="", initial=proposal.action.args, data=posted)
    world.decide(review, "edit", args=form.value)

    thread = world.work(before_posting)
    assert (thread.status, tool_results(thread)) == ("finished", ["1 slow", "2 fast Fragile"])
    assert [message["type"] for message in thread.values["messages"]] == ["human", "ai", "tool", "tool"]


@pytest.mark.parametrize(
    "change",
    [lambda calls: calls[:1], lambda calls: [calls[0], calls[1] | {"name": "refund"}], lambda calls: calls * 2],
)
def test_no_call_at_a_breakpoint_can_be_dropped_renamed_or_added(world, before_posting, change):
    review = world.review(before_posting)
    with pytest.raises(Invalid):
        world.decide(review, "edit", args={"tool_calls": change(review.snapshot.proposal.action.args["tool_calls"])})


def test_a_schema_of_an_older_draft_is_read_and_enforced(world):
    schema = {
        "$schema": "http://json-schema.org/draft-04/schema#",
        "type": "object",
        "properties": {
            "at": {"type": "array", "items": [{"type": "number"}, {"type": "string"}], "additionalItems": False},
            "items": {"type": "number", "minimum": 0, "exclusiveMinimum": True, "default": {"items": [1]}},
        },
        "dependencies": {"at": ["items"]},
    }
    payload = {
        "action_requests": [{"name": "move", "args": {"at": [1, "a"], "items": 1}}],
        "review_configs": [{"action_name": "move", "allowed_decisions": ["approve", "edit"], "args_schema": schema}],
    }
    world.host("mover", asking(payload))
    review = world.review(world.start("mover"))

    for wrong in ({"at": ["a", 1], "items": 1}, {"at": [1, "a", 2], "items": 1}, {"items": 0}, {"at": [2, "b"]}):
        with pytest.raises(Invalid):
            world.decide(review, "edit", args=wrong)
    assert world.decide(review, "edit", args={"at": [2, "b"], "items": 1}).is_final
