"""One resume passes every breakpoint at which a thread stands, so each must have been approved."""

import time

import pytest
from langgraph.graph import START, StateGraph
from langgraph.types import Send, interrupt

from reviews.threads.queries.attention import Remedy
from tests.graphs.branches import beside, fanned_out, guarded
from tests.graphs.outside import chain

from ..threads.test_attention import apply


def amounts(reviews):
    return [review.snapshot.proposal.action.args["amount"] for review in reviews]


@pytest.fixture
def paid():
    return []


@pytest.fixture
def pay(paid):
    return lambda state: paid.append(state.get("amount"))


@pytest.mark.parametrize(("last", "expected"), [("approve", [1, 5000, 9999]), ("reject", [])])
def test_parallel_subgraphs_go_on_only_when_each_is_approved(world, paid, pay, last, expected):
    world.host("fan", fanned_out(guarded(pay)))
    reviews = world.open_reviews(world.start("fan"))
    assert amounts(reviews) == [1, 5000, 9999]
    for review in reviews[:2]:
        world.decide(review, "approve")
    assert paid == []
    world.decide(reviews[2], last)
    assert sorted(paid) == expected


def test_each_send_is_reviewed_with_its_own_input_and_cannot_be_edited(world, pay):
    world.host("fan", fanned_out(pay, interrupt_before=["branch"]))
    reviews = world.open_reviews(world.start("fan"))
    assert amounts(reviews) == [1, 5000, 9999]
    assert reviews[0].snapshot.proposal.allowed == ("approve", "reject")


def test_an_answer_waits_until_the_breakpoint_beside_it_is_approved(world, paid, pay):
    world.host("mixed", beside(guarded(pay), lambda _: {"log": [interrupt("Colour?")]}))
    thread = world.start("mixed")
    world.decide(world.review(thread, "Colour"), "respond", message="blue")
    assert (paid, world.work(thread).status) == ([], "waiting")
    world.decide(world.review(thread, "Pay"), "approve")
    assert (paid, world.work(thread).values["log"]) == ([None], ["blue"])


def test_a_breakpoint_after_a_question_in_a_subgraph_gets_its_own_review(world, paid, pay):
    inner = chain(("ask", lambda _: {"text": interrupt("Colour?")}), ("pay", pay), interrupt_before=["pay"])
    world.host("nested", chain(("inner", inner)))
    thread = world.start("nested")
    world.decide(world.review(thread), "respond", message="blue")
    assert (world.review(thread).title, paid) == ("Go on to “Pay”", [])


def test_a_retry_does_not_pass_the_breakpoint_beside_the_node_that_raised(world, paid, pay):
    errors = [ValueError()]

    def flaky(state):
        if errors:
            time.sleep(0.5)
            raise errors.pop()

    world.host("mixed", beside(guarded(pay), flaky))
    thread = apply(world, world.start("mixed"), Remedy.RETRY)
    assert (paid, thread.status) == ([], "waiting")
    for review in world.open_reviews(thread):
        world.decide(review, "approve")
    assert (paid, world.work(thread).status) == ([None], "finished")


def test_a_finished_branch_that_looks_like_a_breakpoint_does_not_hold_answers_for_ever(world):
    def ask(item):
        interrupt(f"Colour of {item['name']}?")

    builder = StateGraph(dict).add_node(ask)
    world.host("bare", builder.add_conditional_edges(START, lambda _: [Send("ask", {"name": n}) for n in "ab"]))
    thread = world.start("bare", {})
    for name in "ab":
        world.decide(world.review(thread, f"of {name}"), "respond", message="blue")
    world.decide(world.review(thread, "Go on"), "approve")
    assert world.work(thread).status == "finished"
