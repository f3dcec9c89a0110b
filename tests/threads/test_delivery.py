"""A decision reaches the pause it was made for, at most once, and never ends unseen."""

import threading
import time
from datetime import timedelta

import pytest
from django.utils import timezone
from langgraph.types import interrupt
from pydantic import BaseModel

from reviews import gate
from reviews.core import background
from reviews.domain.errors import Conflict
from reviews.domain.threads import Resume
from reviews.models import Alarm, Notification, Receipt, Review, Thread
from reviews.scheduler.sweep import sweep
from reviews.threads.advance import advance
from reviews.threads.start import add_input
from tests.graphs.outside import chain
from tests.world import at_once


def statuses(thread):
    return [pause.status for pause in thread.pauses.order_by("created_at")]


def test_delivering_again_does_not_answer_the_next_question(world):
    thread = world.start("same_node")
    world.decide(world.review(thread), "respond", message="Tarrant")
    Thread.objects.update(wake_at=timezone.now())

    thread = world.work(thread)

    assert (thread.status, world.review(thread).title) == ("waiting", "Postcode?")
    assert statuses(thread) == ["applied", "waiting"]


def test_racing_workers_resume_a_thread_once(world):
    acted = []

    def act(state):
        answer = interrupt("Go?")
        time.sleep(0.1)
        acted.append(answer)

    world.host("racy", chain(act))
    thread = world.start("racy")
    world.decide(world.review(thread), "respond", message="yes", deliver=False)

    at_once(*[lambda: advance(thread_id=thread.pk)] * 6)

    assert (acted, statuses(thread)) == (["yes"], ["applied"])


def test_the_sweeper_enqueues_a_delivery_whose_message_was_lost(world, monkeypatch):
    thread = world.start("question")
    world.decide(world.review(thread), "respond", message="Leeds", deliver=False)
    enqueued = []
    monkeypatch.setattr(background, "enqueue", lambda task, row_id, agent, version: enqueued.append((task, agent)))

    with world.holding(thread):
        sweep(now=timezone.now())
    assert enqueued == []
    sweep(now=timezone.now())
    assert enqueued == [(background.DELIVER, thread.agent)]


def test_a_broker_that_is_down_loses_no_decision(world, monkeypatch):
    thread = world.start("question")
    monkeypatch.setattr("celery.Celery.send_task", lambda *args, **kwargs: 1 / 0)
    world.decide(world.review(thread), "respond", message="Leeds")
    assert world.work(thread).values["log"] == ["Leeds"]


def test_a_decision_on_a_pause_answered_elsewhere_is_superseded(world):
    thread = world.start("same_node")
    decision = world.decide(world.review(thread), "respond", message="Ours", deliver=False)
    with world.holding(thread) as elsewhere:
        elsewhere.reply(elsewhere.state().interrupts[0], Resume("Theirs"), tag="")

    world.work()
    world.decide(world.review(thread, "Postcode"), "respond", message="LS1")

    assert world.work(thread).values["log"] == ["Theirs", "LS1"]
    assert Receipt.objects.get(parent=decision.receipt).content["status"] == "superseded"
    assert "ended as superseded" in Notification.objects.get(person=world.reviewer).text


def priced(prices, paid):
    def ask(state):
        action = gate.Action(name="pay", args={"amount": prices[0]})
        answer = gate.ask("Pay", action=action)
        if answer.approved:
            paid.append(answer.action.args["amount"])

    return chain(ask)


def test_the_gate_refuses_an_approval_once_its_action_has_changed(world):
    prices, paid = [10], []
    world.host("priced", priced(prices, paid))
    thread = world.start("priced")
    first = world.review(thread)
    prices[0] = 9999

    world.decide(first, "approve")

    second, thread = world.review(thread), world.work(thread)
    assert (paid, statuses(thread), thread.trouble) == ([], ["stale", "waiting"], "stale")
    assert (second.replaces, second.snapshot.proposal.action.args) == (first, {"amount": 9999})
    world.decide(second, "approve")
    assert (paid, world.work(thread).trouble) == ([9999], "")


def test_a_decision_goes_stale_if_the_stored_payload_has_changed(world):
    prices, paid = [10], []
    world.host("priced", priced(prices, paid))
    thread = world.start("priced")
    world.decide(world.review(thread), "approve", deliver=False)
    prices[0] = 11
    with world.holding(thread) as elsewhere:
        elsewhere.carry_on(tag="")

    world.work()

    assert paid == []
    assert list(thread.pauses.order_by("revision").values_list("revision", "status")) == [(1, "stale"), (2, "waiting")]


def test_new_input_withdraws_the_review_tells_its_holder_and_links_the_replacement(world):
    def ask(state):
        gate.ask("Send", action=gate.Action(name="send", args={"to": state["text"]}))

    world.host("sender", chain(ask))
    thread = world.start("sender", {"text": "old address"})
    old = world.review(thread)
    world.claim(old)

    add_input(thread_id=thread.pk, value={"text": "new address"}, by=world.service, now=timezone.now())

    assert Review.objects.get(pk=old.pk).status == "withdrawn"
    assert "New input arrived" in Notification.objects.get(person=world.reviewer).text
    new = world.review(world.work(thread))
    page = world.browser(world.reviewer).get(new.get_absolute_url()).text
    assert new.replaces == old
    page = page.partition("this has changed")[2]
    assert page.index("<del>") < page.index("old address") < page.index("<ins>") < page.index("new address")
    with pytest.raises(Conflict, match="withdrawn"):
        world.decide(old, "approve")


def test_new_input_supersedes_a_decision_that_is_not_yet_on_its_way(world):
    thread = world.start("question")
    world.decide(world.review(thread), "respond", message="Too late", deliver=False)
    add_input(thread_id=thread.pk, value={"text": "more"}, by=world.service, now=timezone.now())
    thread = world.work(thread)
    assert (thread.values["log"], statuses(thread)) == ([], ["superseded", "waiting"])


def test_new_input_is_refused_while_a_delivery_is_under_way(world):
    acting, finish = threading.Event(), threading.Event()

    def act(state):
        interrupt("Go?")
        acting.set()
        finish.wait(10)

    def send():
        acting.wait(10)
        try:
            return add_input(thread_id=thread.pk, value={}, by=world.service, now=timezone.now())
        finally:
            finish.set()

    world.host("slow", chain(act))
    thread = world.start("slow")
    world.decide(world.review(thread), "respond", message="yes", deliver=False)

    _, refusal = at_once(world.work, send)

    assert "being delivered" in str(refusal)
    assert statuses(thread) == ["applied"]


def test_a_foreign_write_during_an_unfinished_delivery_is_left_to_a_person(world):
    def flaky(state):
        interrupt("Go?")
        raise ConnectionError

    world.host("flaky", chain(flaky), repeatable=["flaky"])
    thread = world.start("flaky")
    world.decide(world.review(thread), "respond", message="yes")
    with world.holding(thread) as elsewhere:
        elsewhere.start({"text": "someone else’s input"}, tag="")
    Thread.objects.update(retry_at=None)

    thread = world.work(thread)

    assert (thread.status, thread.trouble, statuses(thread)) == ("failed", "written_elsewhere", ["failed"])


@pytest.mark.parametrize(
    "forge",
    [
        lambda answer: answer.model_copy(update={"action": gate.Action(name="pay", args={"amount": 9999})}),
        lambda answer: answer.model_copy(update={"decision": "made up"}),
    ],
)
def test_an_effect_that_matches_no_approval_raises_an_alarm(world, forge):
    from langgraph.graph import START, StateGraph
    from typing_extensions import TypedDict

    def act(state):
        answer = gate.ask("Pay", action=gate.Action(name="pay", args={"amount": 10}))
        return {"receipts": [gate.effect(forge(answer), "Paid")]}

    world.host("rogue", StateGraph(TypedDict("S", {"receipts": list})).add_node(act).add_edge(START, "act"))
    thread = world.start("rogue", {})
    world.decide(world.review(thread), "approve")

    assert Receipt.objects.get(kind="effect").content["matches_approval"] is False
    alarm = Alarm.objects.get(thread=thread)
    manager = world.browser(world.manager)
    assert "matches no delivered approval" in manager.get("/attention/").text
    manager.post(f"/alarms/{alarm.pk}/clear/", {"message": "Reversed it."})
    assert "matches no delivered approval" not in manager.get("/attention/").text


class Basket(BaseModel):
    total: int


def test_a_state_model_comes_back_as_itself_after_a_pause(world):
    from langgraph.graph import START, StateGraph
    from typing_extensions import TypedDict

    def ask(state):
        interrupt("Go?")
        return {"doubled": state["basket"].total * 2}

    builder = StateGraph(TypedDict("S", {"basket": Basket, "doubled": int}))
    builder.add_sequence([("fill", lambda state: {"basket": Basket(total=4)}), ask]).add_edge(START, "fill")
    world.host("basket", builder)
    thread = world.start("basket", {})
    world.decide(world.review(thread), "respond", message="yes")
    assert world.work(thread).values["doubled"] == 8


def test_a_thread_waits_for_an_agent_that_is_not_loaded(world, monkeypatch):
    from reviews.runtime import catalog

    thread = world.start("question")
    source = catalog._added.pop("question")
    world.decide(world.review(thread), "respond", message="Leeds")
    thread.refresh_from_db()
    assert (thread.trouble, statuses(thread)) == ("retrying", ["ready"])
    assert "--config" in thread.cause

    catalog.add(source)
    Thread.objects.update(retry_at=timezone.now() - timedelta(seconds=1))
    assert world.work(thread).status == "finished"
