"""Asking: an answer that the gate has refused stays refused, and the payload says no more than it must."""

import pytest
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from reviews import gate
from reviews.audit.stories import story_of
from reviews.models import Alarm, Receipt
from tests.graphs.outside import Notes, chain
from tests.threads.test_delivery import priced, statuses


def ask_to_pay(title, amount, paid):
    answer = gate.ask(title, action=gate.Action(name="pay", args={"for": title, "amount": amount}))
    paid.extend([amount] * answer.approved)


def asynchronous(prices, paid):
    async def ask(state):
        ask_to_pay("Pay", prices[0], paid)

    return chain(ask)


def nested(prices, paid):
    return StateGraph(Notes).add_node("inner", priced(prices, paid)).add_edge(START, "inner")


@pytest.mark.parametrize("graph", [priced, asynchronous, nested])
def test_a_refused_approval_stays_refused_when_its_action_returns(world, graph):
    prices, paid = [10], []
    world.host("priced", graph(prices, paid))
    thread = world.start("priced")
    prices[0] = 9999
    world.decide(world.review(thread), "approve")
    prices[0] = 10

    world.decide(world.review(thread), "reject")

    assert (paid, statuses(thread)) == ([], ["stale", "stale", "waiting"])
    world.decide(world.review(thread), "approve")
    assert (paid, world.work(thread).status) == ([10], "finished")


def test_a_refused_approval_stays_refused_when_a_sibling_is_answered(world):
    prices, paid = [10], []
    builder = StateGraph(Notes).add_node("pay", lambda state: ask_to_pay("Pay", prices[0], paid))
    builder.add_node("other", lambda state: {"log": [interrupt("Colour?")]})
    world.host("pair", builder.add_edge(START, "pay").add_edge(START, "other"))
    thread = world.start("pair")
    prices[0] = 9999
    world.decide(world.review(thread, "Pay"), "approve")
    prices[0] = 10

    world.decide(world.review(thread, "Colour"), "respond", message="Red")

    assert (paid, world.review(thread).snapshot.proposal.action.args["amount"]) == ([], 9999)


@pytest.mark.parametrize("changing", ["Rent", "Rates"])
def test_a_refusal_holds_with_two_questions_in_one_node(world, changing):
    prices, paid = {"Rent": 10, "Rates": 20}, []

    def ask(state):
        approved = []
        for title, amount in prices.items():
            ask_to_pay(title, amount, approved)
        paid.extend(approved)

    world.host("both", chain(ask))
    thread, usual = world.start("both"), dict(prices)
    world.decide(world.review(thread, "Rent"), "approve")
    prices[changing] = 9999
    world.decide(world.review(thread, "Rates"), "approve")
    prices.update(usual)
    world.decide(world.review(thread, changing), "reject")
    assert paid == []

    world.decide(world.review(thread, changing), "reject")
    if changing == "Rent":
        world.decide(world.review(thread, "Rates"), "approve")
    assert (paid, world.work(thread).status) == ([20 if changing == "Rent" else 10], "finished")


def test_the_payload_leaves_out_defaults_at_every_depth(world):
    def ask(state):
        gate.ask(
            "Close", action=gate.Action(name="close"), evidence=[gate.Evidence(title="Owed", data=0)], confidence=0
        )

    world.host("brief", chain(ask))
    assert world.start("brief").pauses.get().payload == {
        "merehaven": 1,
        "title": "Close",
        "allowed": ["approve", "reject"],
        "action": {"name": "close"},
        "evidence": [{"title": "Owed", "data": 0}],
        "confidence": 0,
    }


@pytest.mark.parametrize(
    ("kind", "reports"),
    [
        ("reject", lambda answer: [gate.outcome(answer, "verified", "Paid")]),
        ("approve", lambda answer: [gate.effect(answer, f"Paid {n}") | {"idempotency_key": ""} for n in (1, 2)]),
    ],
    ids=["an outcome of a rejection", "two effects with no key"],
)
def test_a_report_that_cannot_be_right_raises_an_alarm(world, kind, reports):
    def ask(state):
        return {"receipts": reports(gate.ask("Pay", action=gate.Action(name="pay", args={"sum": "5"})))}

    world.host("reporter", StateGraph(gate.Acting).add_node(ask).add_edge(START, "ask"))
    world.decide(review := world.review(world.start("reporter", {})), kind)
    assert Alarm.objects.get().kind == "unapproved_effect"
    assert story_of(review, Receipt.objects.all(), None).ending == ("A report matches no approval", "bad")
