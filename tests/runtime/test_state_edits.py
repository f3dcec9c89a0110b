"""What a person writes at a breakpoint reaches the state in its own types, and decides the route."""

import operator
from enum import Enum, StrEnum
from typing import Annotated, Literal, TypedDict

import pytest
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt
from pydantic import BaseModel

from reviews.domain.errors import Invalid


class Verdict(StrEnum):
    GRANT = "grant"
    REFUSE = "refuse"


class Flag(Enum):
    HELD = 1


class Terms(BaseModel):
    months: int
    verdict: Verdict = Verdict.GRANT


class Loan(TypedDict, total=False):
    is_due: bool
    verdict: Verdict
    terms: Terms | None
    extra: dict
    log: Annotated[list, operator.add]


def logs(word):
    return lambda _: {"log": [word]}


def route(state):
    return "pay" if state["is_due"] else "query"


def assessed(*, otherwise=None, **breakpoints):
    builder = StateGraph(Loan).add_node("assess", lambda _: {"is_due": True, "log": ["assessed"]})
    builder.add_node("pay", logs("paid")).add_node("query", logs("queried")).add_edge(START, "assess")
    builder.add_conditional_edges("assess", route, {"pay": "pay", "query": otherwise or "query"})
    return builder.compile(**breakpoints)


def edit(world, thread, **changes):
    review = world.review(thread)
    world.decide(review, "edit", args=review.snapshot.proposal.action.args | changes)
    return world.work(thread)


def started(world, graph, value=None, **declared):
    world.host("loans", graph, **declared)
    return world.start("loans", value or {})


@pytest.mark.parametrize("breakpoints", [{"interrupt_after": ["assess"]}, {"interrupt_before": ["pay"]}])
@pytest.mark.parametrize(("otherwise", "rest"), [(None, ["queried"]), (END, [])])
def test_an_edit_takes_the_route_that_the_edited_state_gives(world, breakpoints, otherwise, rest):
    thread = edit(world, started(world, assessed(otherwise=otherwise, **breakpoints)), is_due=False)
    assert (thread.status, thread.values["log"], thread.pauses.get().status) == (
        "finished",
        ["assessed", *rest],
        "applied",
    )


def test_an_edit_that_keeps_the_route_needs_no_second_review(world):
    thread = edit(world, started(world, assessed(interrupt_before=["pay"])), log=["checked"])
    assert (thread.status, thread.values["log"]) == ("finished", ["checked", "paid"])


def test_a_new_route_does_not_pass_a_breakpoint_of_its_own(world):
    thread = edit(world, started(world, assessed(interrupt_before=["pay", "query"])), is_due=False)
    assert (world.review(thread).title, thread.values["log"]) == ("Go on to “Query”", ["assessed"])


def test_an_edit_before_the_first_node_takes_its_route_too(world):
    builder = StateGraph(Loan).add_node("pay", logs("paid")).add_node("query", logs("queried"))
    graph = builder.add_conditional_edges(START, route).compile(interrupt_before=["pay"])
    assert edit(world, started(world, graph, {"is_due": True}), is_due=False).values["log"] == ["queried"]


def test_an_edit_keeps_the_routes_that_other_nodes_chose(world):
    def steer(state) -> Command[Literal["file"]]:
        return Command(goto="file")

    builder = assessed().builder.add_node(steer).add_node("file", logs("filed")).add_edge(START, "steer")
    thread = edit(world, started(world, builder.compile(interrupt_after=["assess"])), is_due=False)
    assert sorted(thread.values["log"]) == ["assessed", "filed", "queried"]


@pytest.mark.parametrize(
    ("kind", "fields", "status", "log"),
    [
        ("approve", {}, "finished", ["assessed", "paid"]),
        ("edit", {"args": {"is_due": True, "log": ["mine"]}}, "finished", ["mine"]),
        ("reject", {}, "cancelled", ["assessed", "paid"]),
    ],
)
def test_a_breakpoint_after_the_last_node_gets_one_review(world, kind, fields, status, log):
    thread = started(world, assessed(interrupt_after=["pay"]))
    assert (thread.status, world.review(thread).title) == ("waiting", "Finish after “Pay”")
    world.decide(world.review(thread), kind, **fields)
    thread = world.work(thread)
    assert (thread.status, thread.values["log"], thread.pauses.count()) == (status, log, 1)


def test_an_edit_after_the_last_node_can_lead_on(world):
    graph = StateGraph(Loan).add_node("assess", lambda _: {"is_due": False}).add_node("pay", logs("paid"))
    graph.add_edge(START, "assess").add_conditional_edges("assess", route, {"pay": "pay", "query": END})
    assert edit(world, started(world, graph.compile(interrupt_after=["assess"])), is_due=True).values["log"] == ["paid"]


def lending():
    def decide(state):
        return {"log": [state.get("verdict") is Verdict.GRANT, type(state.get("terms")).__name__]}

    builder = StateGraph(Loan).add_sequence([("draft", lambda _: {}), decide])
    return builder.add_edge(START, "draft").compile(interrupt_before=["decide"])


def test_a_key_that_is_still_unset_can_be_edited_within_its_declared_type(world):
    thread = started(world, lending())
    for wrong, complaint in (({"verdict": "maybe"}, "must be grant or refuse"), ({"verdcit": "grant"}, "not part")):
        with pytest.raises(Invalid, match=complaint):
            edit(world, thread, **wrong)
    assert edit(world, thread, verdict="grant", terms={"months": 6}).values["log"] == [True, "Terms"]


WRITES = {"approve": {"verdict": "grant", "log": ["$reviewer"]}, "reject": {"verdict": "refuse", "log": ["$message"]}}


@pytest.mark.parametrize("node", ["draft", "decide"])
@pytest.mark.parametrize(("kind", "log"), [("approve", ["reviewer1", True]), ("reject", ["Because I checked.", False])])
def test_a_mapping_writes_each_decision_into_the_state(world, node, kind, log):
    thread = started(world, lending(), {"log": ["new"]}, answer_mappings=[{"breakpoint": node, "answers": WRITES}])
    world.decide(world.review(thread), kind)
    assert world.work(thread).values["log"] == ["new", *log, "NoneType"]


def test_a_rejection_that_the_mapping_leaves_out_still_ends_the_thread(world):
    thread = started(
        world, lending(), answer_mappings=[{"breakpoint": "decide", "answers": {"approve": WRITES["approve"]}}]
    )
    world.decide(world.review(thread), "reject")
    assert (world.work(thread).status, world.work(thread).values["log"]) == ("cancelled", [])


@pytest.mark.parametrize(
    ("node", "update", "complaint"),
    [("decid", {"verdict": "grant"}, "no node “decid”"), ("decide", {"ok": 1}, "no “ok”")],
)
def test_a_mapping_that_could_never_apply_is_refused_at_the_start(world, node, update, complaint):
    with pytest.raises(Invalid, match=complaint):
        started(world, lending(), answer_mappings=[{"breakpoint": node, "answers": {"approve": update}}])


def test_a_projects_own_types_are_themselves_after_a_pause(world):
    def screen(state):
        return {"verdict": Verdict.REFUSE, "extra": {"flag": Flag.HELD, "terms": Terms(months=3)}}

    def release(state):
        interrupt("Note?")
        return {"log": [state["verdict"] is Verdict.REFUSE, state["extra"] == screen(state)["extra"]]}

    thread = started(world, StateGraph(Loan).add_sequence([screen, release]).add_edge(START, "screen"))
    world.decide(world.review(thread), "respond", message="None")
    assert world.work(thread).values["log"] == [True, True]


def test_a_class_from_outside_the_project_fails_the_thread_by_name(world):
    from http import HTTPStatus

    builder = (
        StateGraph(Loan).add_node("fetch", lambda _: {"extra": {"status": HTTPStatus.OK}}).add_edge(START, "fetch")
    )
    thread = started(world, builder)
    assert (thread.status, "http.HTTPStatus" in thread.cause) == ("failed", True)


def test_an_enum_can_be_edited_only_to_one_of_its_members(world):
    builder = StateGraph(Loan).add_node("screen", lambda _: {"verdict": Verdict.REFUSE, "extra": {"flag": Flag.HELD}})
    builder.add_node("release", lambda state: {"log": [state["verdict"] is Verdict.GRANT]})
    world.host(
        "lender", builder.add_edge(START, "screen").add_edge("screen", "release").compile(interrupt_before=["release"])
    )
    thread = world.start("lender")
    review = world.review(thread)
    args = review.snapshot.proposal.action.args
    for mistyped in ({"verdict": "Grant"}, {"extra": {"flag": "Held"}}):
        with pytest.raises(Invalid):
            world.decide(review, "edit", args=args | mistyped)
    world.decide(review, "edit", args=args | {"verdict": "grant"})
    assert world.work(thread).values["log"] == [True]
