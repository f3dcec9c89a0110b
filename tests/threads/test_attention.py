"""Threads that go wrong are shown with their cause, and each remedy does what it says."""

import time

import pytest
from django.utils import timezone
from langgraph.func import entrypoint, task
from langgraph.graph import START, StateGraph
from langgraph.types import Send, interrupt

from reviews import gate
from reviews.domain.errors import Conflict
from reviews.models import Notification, Thread
from reviews.threads.attempts import MAX_ATTEMPTS
from reviews.threads.intervene import intervene
from reviews.threads.queries.attention import Remedy, remedies
from tests.graphs.branches import beside
from tests.graphs.outside import Notes, chain


def apply(world, thread, remedy):
    intervene(thread_id=thread.pk, remedy=remedy, by=world.manager, now=timezone.now())
    return world.work(thread)


def failing_after_answer(errors):
    def act(state):
        answer = interrupt("How many?")
        if errors:
            raise errors.pop()
        return {"log": [int(answer)]}

    return chain(act)


def test_a_transient_failure_is_retried_after_a_growing_wait(world):
    world.host("flaky", failing_after_answer([TimeoutError("slow"), ConnectionResetError("reset")]), repeatable=["act"])
    thread = world.start("flaky")
    world.decide(world.review(thread), "respond", message="3")

    waits = []
    while (thread := world.work(thread)).trouble == "retrying":
        waits.append(round((thread.retry_at - thread.updated_at).total_seconds()))
        Thread.objects.update(retry_at=None)

    assert (waits, thread.status, thread.values["log"]) == ([1, 2], "finished", [3])
    assert thread.pauses.get().status == "applied"


def test_retries_have_a_limit(world):
    errors = [ConnectionError("refused")] * 50
    world.host("down", failing_after_answer(errors), repeatable=["act"])
    thread = world.start("down")
    world.decide(world.review(thread), "respond", message="3")
    for _ in range(2 * MAX_ATTEMPTS):
        Thread.objects.update(retry_at=None)
        thread = world.work(thread)
    assert (thread.status, thread.trouble, thread.attempts) == ("failed", "gave_up", MAX_ATTEMPTS)
    assert 50 - len(errors) == MAX_ATTEMPTS


def test_retry_uses_the_answer_already_given(world):
    world.host("broken", failing_after_answer([KeyError("config")]))
    thread = world.start("broken")
    review = world.review(thread)
    world.decide(review, "respond", message="3")
    assert "Node “act” raised KeyError" in world.browser(world.manager).get("/attention/").text
    assert "Failed, may have acted" in world.browser(world.reviewer).get("/decisions/").text

    thread = apply(world, thread, Remedy.RETRY)

    deliveries = review.receipts.filter(kind="delivery").order_by("sequence")
    assert (thread.status, thread.values["log"]) == ("finished", [3])
    assert [receipt.content["status"] for receipt in deliveries] == ["failed", "applied"]


def test_ask_again_replaces_a_stuck_answer_and_leaves_finished_siblings_alone(world):
    acted = []

    def act(item):
        acted.append((item["name"], int(interrupt(f"How many {item['name']}?"))))
        return {"log": [item["name"]]}

    builder = StateGraph(Notes).add_node(act)
    world.host("pair", builder.add_conditional_edges(START, lambda _: [Send("act", {"name": n}) for n in "ab"]))
    thread = world.start("pair")
    world.decide(world.review(thread, "many a"), "respond", message="1")
    world.decide(world.review(thread), "respond", message="two")
    assert remedies(world.work(thread)) == [Remedy.RETRY, Remedy.GO_ON_WITHOUT, Remedy.ASK_AGAIN, Remedy.CANCEL]

    again = world.review(apply(world, thread, Remedy.ASK_AGAIN))
    world.decide(again, "respond", message="2")

    assert (again.title, again.replaces is not None) == ("How many b?", True)
    assert (acted, world.work(thread).status) == ([("a", 1), ("b", 2)], "finished")


def test_a_failure_in_a_later_node_leaves_the_decision_applied(world):
    errors = [ValueError("later")]

    def later(state):
        if errors:
            raise errors.pop()

    world.host("late", chain(("ask", lambda state: {"log": [interrupt("Go?")]}), later))
    thread = world.start("late")
    world.decide(world.review(thread), "respond", message="yes")
    thread.refresh_from_db()
    assert (thread.status, thread.pauses.get().status) == ("failed", "applied")
    assert Remedy.ASK_AGAIN not in remedies(thread)
    assert apply(world, thread, Remedy.RETRY).values["log"] == ["yes"]


def test_an_endless_graph_stops_at_the_step_limit(world, settings):
    settings.MEREHAVEN_STEP_LIMIT = 7
    world.host(
        "spin", StateGraph(Notes).add_node("spin", lambda _: {}).add_edge(START, "spin").add_edge("spin", "spin")
    )
    thread = world.start("spin")
    assert (thread.status, thread.cause) == ("failed", "The run passed its limit of 7 steps.")


@pytest.mark.slow
def test_a_slow_graph_stops_at_the_time_limit_and_writes_nothing_afterwards(world, settings):
    world.host("slow", chain(("nap", lambda _: time.sleep(1) or {"log": ["woke"]})))
    settings.MEREHAVEN_TIME_LIMIT_SECONDS = 0.4
    thread = world.start("slow")
    assert (thread.status, thread.trouble) == ("failed", "time_limit")

    time.sleep(1)
    settings.MEREHAVEN_TIME_LIMIT_SECONDS = 30
    assert apply(world, thread, Remedy.RETRY).values["log"] == ["woke"]


def test_a_node_that_exits_does_not_stop_other_threads(world):
    def leave(state):
        raise SystemExit(3)

    world.host("leaver", chain(leave))
    assert "SystemExit" in world.start("leaver").cause
    assert world.start("question").status == "waiting"


@pytest.mark.parametrize("decided_first", [False, True])
def test_a_node_renamed_by_a_deploy_is_noticed_and_can_be_put_back(world, decided_first):
    def version(name):
        return chain((name, lambda state: {"log": [interrupt("Go?")]}))

    world.host("moving", version("old"))
    thread = world.start("moving")
    review = world.review(thread)
    if decided_first:
        world.decide(review, "respond", message="yes", deliver=False)

    world.host("moving", version("new"))
    thread = world.work(thread)
    assert (thread.status, thread.trouble) == ("failed", "graph_changed")
    assert "“old”" in thread.cause

    world.host("moving", version("old"))
    apply(world, thread, Remedy.RETRY)
    if not decided_first:
        world.decide(review, "respond", message="yes")
    assert world.work(thread).values["log"] == ["yes"]


def test_cancelling_withdraws_open_reviews_and_is_final(world):
    thread = world.start("parallel")
    thread = apply(world, thread, Remedy.CANCEL)
    assert (thread.status, world.open_reviews(thread)) == ("cancelled", [])
    with pytest.raises(Conflict, match="does not apply"):
        apply(world, thread, Remedy.RETRY)


def ask_to_pay(name="pay"):
    return gate.ask("Pay", action=gate.Action(name=name, args={"amount": 10}))


def test_an_approval_that_a_finished_task_has_saved_is_applied_and_cannot_be_asked_again(world):
    @task
    def review():
        return ask_to_pay().approved

    @task
    def pay():
        raise ValueError("bank")

    @entrypoint()
    def flow(inputs: dict):
        return review().result() and pay().result()

    world.host("flow", flow, repeatable=["flow"])
    thread = world.start("flow", {})
    world.decide(world.review(thread), "approve")
    assert (thread.pauses.get().status, remedies(world.work(thread))) == ("applied", [Remedy.RETRY, Remedy.CANCEL])


def test_a_review_asked_again_names_the_one_it_replaces_even_if_the_action_differs(world):
    names = ["wire", "pay", "pay"]
    world.host("fickle", chain(("act", lambda _: ask_to_pay(names.pop()) and 1 / 0)))
    thread = world.start("fickle")
    first = world.review(thread)
    world.decide(first, "approve")
    assert world.review(apply(world, thread, Remedy.ASK_AGAIN)).replaces == first
    told = Notification.objects.filter(person=world.reviewer, text__contains=str(first)).values_list("text", flat=True)
    assert {f"Your decision on {first} ended as failed.", f"{first} is asked again, in a new review."} <= set(told)
    assert "stale" not in str(list(told))


def test_cancelling_a_thread_that_is_retrying_keeps_the_effect_that_it_reported(world):
    def act(state):
        return {"receipts": [gate.effect(ask_to_pay(), "Paid")]}

    def read_back(state):
        raise ConnectionError

    world.host(
        "payer", StateGraph(dict).add_sequence([act, read_back]).add_edge(START, "act"), repeatable=["read_back"]
    )
    thread = world.start("payer", {})
    world.decide(world.review(thread), "approve")
    assert world.work(thread).trouble == "retrying"
    assert apply(world, thread, Remedy.CANCEL).receipts.filter(kind="effect").count() == 1


def test_a_node_that_raises_is_traced_to_its_line_and_the_log_omits_what_it_said(world, caplog):
    def leak(state):
        return int("card 4111")

    world.host("leaky", chain(leak))
    line = leak.__code__.co_firstlineno + 1
    assert world.start("leaky").cause.endswith(f"(test_attention.py, line {line})")
    assert f'test_attention.py", line {line}, in leak' in caplog.text
    assert "card 4111" not in caplog.text


def asks(question):
    return lambda _: {"log": [interrupt(question)]}


RENAMED = {
    "in a subgraph": lambda name, pay: chain(("inner", chain((name, asks("Go?")))), ("pay", pay)),
    "one of two": lambda name, pay: chain(("both", beside(asks("A?"), chain((name, asks("B?"))))), ("pay", pay)),
    "beside another": lambda name, pay: (
        StateGraph(Notes)
        .add_node("a", asks("A?"))
        .add_node(name, asks("B?"))
        .add_edge(START, "a")
        .add_edge(START, name)
    ),
}


@pytest.mark.parametrize("shape", RENAMED)
def test_a_renamed_node_is_noticed_wherever_it_is_and_a_retry_does_not_skip_it(world, shape):
    paid = []
    world.host("moving", RENAMED[shape]("old", paid.append))
    thread = world.start("moving")
    world.host("moving", RENAMED[shape]("new", paid.append))
    assert world.work(thread).trouble == "graph_changed"
    thread = apply(world, thread, Remedy.RETRY)
    assert (thread.trouble, "“old”" in thread.cause, paid) == ("graph_changed", True, [])


@pytest.mark.parametrize("was_seen", [True, False], ids=["it raised", "its worker was killed"])
def test_a_later_node_renamed_before_the_retry_is_not_skipped(world, was_seen):
    world.host("moving", chain(("ask", asks("Go?")), ("pay", lambda _: 1 / 0)))
    thread = world.start("moving")
    world.decide(world.review(thread), "respond", message="yes")
    if not was_seen:
        Thread.objects.update(position="", waits_at=[])
    world.host("moving", chain(("ask", asks("Go?")), ("pay_v2", lambda _: {})))
    assert apply(world, thread, Remedy.RETRY).trouble == "graph_changed"
