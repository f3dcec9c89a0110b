"""An agent's stages and the stop switch."""

from typing import TypedDict

import pytest
from django.utils import timezone
from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt

from reviews import gate
from reviews.controls.promote import confirm_promotion, request_promotion
from reviews.controls.queries import record_of
from reviews.domain.errors import Conflict, NotAllowed
from reviews.models import Agent, Alarm, Pause, Receipt, Review, Stage
from reviews.queue import claim
from reviews.scheduler.sweep import sweep
from reviews.threads.intervene import intervene
from reviews.threads.queries.attention import Remedy, remedies

from ..graphs.outside import Notes, chain
from ..payer import CREDIT, ask_to_pay, fresh, host_payer, lift_stop, rule, set_policy, set_stage, throw_stop, told
from ..world import tool_results

SMALL = rule("allow", "amount is_at_most £50")


@pytest.fixture
def paid(world):
    return host_payer(world)


def test_at_inspect_reviews_show_but_nothing_is_decided(world, paid):
    set_policy(world, "payer", SMALL, rule("deny"))
    set_stage(world, "payer", "inspect")
    small, large = ask_to_pay(world, "5.00"), ask_to_pay(world, "500.00")
    assert len(world.api(world.reviewer).get("reviews/", status="open").json()["results"]) == 2
    assert claim.claim_next(by=world.reviewer, now=timezone.now()) is None
    with pytest.raises(NotAllowed, match="inspect stage"):
        world.claim(small)
    set_stage(world, "payer", "assisted")
    world.decide(small, "approve")
    assert (paid, fresh(large).current.proposal.allowed) == (["5.00"], ("reject",))


@pytest.mark.parametrize(("kind", "fields"), [("approve", {}), ("respond", {"message": "Yes"})])
def test_in_shadow_the_decision_is_recorded_and_the_agent_is_told_no(world, paid, kind, fields):
    set_stage(world, "payer", "shadow")
    review = ask_to_pay(world, "5.00")
    world.decide(review, kind, **fields)
    assert (paid, told(review)["type"], fresh(review).result) == ([], "reject", kind)
    assert review.receipts.get(kind="delivery").summary == "Shadow: the agent was told no"


def test_in_shadow_a_batch_of_outside_tools_runs_none(world):
    world.host("batched")
    set_stage(world, "batched", "shadow")
    thread = world.start("batched")
    for review in world.open_reviews(thread):
        world.decide(review, "approve")
    assert ["on trial" in text for text in tool_results(fresh(thread))] == [True, True]


@pytest.mark.parametrize(
    ("name", "kind"), [("question", "respond"), ("stop_before", "approve"), ("stop_before", "reject")]
)
def test_what_cannot_be_told_no_stays_paused_and_is_asked_again_after_promotion(world, name, kind):
    world.host(name)
    set_stage(world, name, "shadow")
    thread = world.start(name)
    first = world.review(thread)
    world.decide(first, kind, message="Yes")
    assert (fresh(thread).status, fresh(thread).held_by, fresh(thread).wake_at) == ("waiting", "stage", None)
    set_stage(world, name, "assisted")
    assert world.work(thread).status == "waiting"
    world.decide(world.review(thread), kind, message="Yes")
    assert fresh(thread).status == ("cancelled" if kind == "reject" else "finished")


def test_an_approval_is_not_delivered_once_the_agent_is_in_shadow(world, paid):
    review = ask_to_pay(world, "5.00")
    world.decide(review, "approve", deliver=False)
    set_stage(world, "payer", "shadow")
    world.work()
    assert (paid, told(review)["type"]) == ([], "reject")


@pytest.mark.slow
@pytest.mark.parametrize("scope", ["payer", None])
def test_a_stop_holds_decided_approvals_and_loses_nothing(world, paid, scope):
    set_policy(world, "payer", SMALL)
    set_stage(world, "payer", "bounded")
    before, during, other = ask_to_pay(world, "500.00"), ask_to_pay(world, "600.00"), world.start("question")
    world.decide(before, "approve", deliver=False)
    switch = throw_stop(world, scope)
    world.decide(during, "approve")
    world.start("payer", {"text": "5.00"})
    sweep(now=timezone.now())
    world.work()
    assert paid == []
    page = world.browser(world.reviewer).get(before.get_absolute_url()).text
    assert ("is stopped" in page, "Held" in page) == (True, True)

    world.decide(world.review(other), "respond", message="Leeds")
    assert fresh(other).status == ("finished" if scope else "waiting")
    lift_stop(world, switch)
    assert (sorted(paid), fresh(other).status) == (["5.00", "500.00", "600.00"], "finished")


def test_lifting_one_stop_leaves_the_other(world, paid):
    review, own, _ = ask_to_pay(world, "5.00"), throw_stop(world, "payer"), throw_stop(world)
    world.decide(review, "approve")
    lift_stop(world, own)
    assert (paid, fresh(review.pause.thread).held_by) == ([], "stop")


@pytest.mark.parametrize("error", [ConnectionError, ValueError])
def test_a_stop_blocks_recovery_and_retries_which_could_pay(world, error):
    tries = []

    def pay(state):
        tries.append(1)
        if len(tries) == 1:
            raise error

    world.host("flaky", chain(("ask", lambda state: {"log": [interrupt("Pay?")]}), pay), repeatable=["pay"])
    thread = world.start("flaky")
    world.decide(world.review(thread), "respond", message="yes")
    switch = throw_stop(world)
    if error is ValueError:
        intervene(thread_id=thread.pk, remedy=Remedy.RETRY, by=world.manager, now=timezone.now())
    type(thread).objects.update(retry_at=None)
    assert (world.work(thread).held_by, len(tries)) == ("stop", 1)
    lift_stop(world, switch)
    assert (fresh(thread).status, len(tries)) == ("finished", 2)


def test_the_stop_switch_has_an_api(world, paid):
    api = world.api(world.manager)
    made = api.post("stops/", {"agent": "payer", "message": "Odd refunds"}).json()
    assert api.get("stops/").json()["results"] == [made]
    assert [api.post(f"stops/{made['id']}/lift/", {"message": "Fixed"}).status_code for _ in range(2)] == [200, 409]
    summaries = Receipt.objects.filter(kind="control").order_by("sequence")
    assert [receipt.summary for receipt in summaries] == ["Payer was stopped", "Payer was started again"]


def test_an_agent_that_keeps_asking_is_parked_after_three_refusals(world):
    def ask(state):
        return {"log": [gate.ask("Pay", action=gate.Action(name="pay")).type]}

    builder = StateGraph(Notes).add_node(ask).add_edge(START, "ask")
    world.host("pest", builder.add_conditional_edges("ask", lambda s: END if len(s["log"]) == 5 else "ask").compile())
    set_policy(world, "pest", rule("deny"))
    thread = world.start("pest")
    assert (len(thread.values["log"]), thread.trouble, remedies(thread)) == (3, "parked", ["go_on", "cancel"])
    intervene(thread_id=thread.pk, remedy=Remedy.GO_ON, by=world.manager, now=timezone.now())
    assert (world.work(thread).status, fresh(thread).trouble) == ("finished", "")


def test_refusing_parallel_calls_counts_as_one_refusal(world):
    builder = StateGraph(Notes)
    for name in "abcde":
        builder.add_node(name, lambda state: {"log": [gate.ask("Pay", action=gate.Action(name="pay")).type]})
        builder.add_edge(START, name)
    world.host("many", builder.compile())
    set_policy(world, "many", rule("deny"))
    assert world.start("many").values["log"] == ["reject"] * 5


@pytest.mark.parametrize(
    ("statuses", "stage"),
    [
        (["verified"], "bounded"),
        (["unknown", "verified"], "bounded"),
        (["unknown"], "assisted"),
        (["mismatch"], "assisted"),
    ],
)
def test_an_unverified_outcome_drops_the_agent_out_of_bounded(world, statuses, stage):
    class State(TypedDict, total=False):
        receipts: list

    def act(state):
        answer = gate.ask("Pay", action=gate.Action(name="pay"))
        return {"receipts": [gate.effect(answer, "Paid"), *(gate.outcome(answer, s, "Read") for s in statuses)]}

    world.host("actor", StateGraph(State).add_node(act).add_edge(START, "act").compile())
    set_policy(world, "actor", rule("allow"))
    set_stage(world, "actor", "bounded")
    world.start("actor", {})
    assert Agent.objects.get(name="actor").stage == stage
    if stage == "assisted":
        assert Alarm.objects.filter(kind="demotion").count() == 1
        with pytest.raises(Conflict, match="alarm that no manager has cleared"):
            set_stage(world, "actor", "bounded")


@pytest.mark.slow
def test_override_drift_drops_the_agent_out_of_bounded(world, paid):
    set_policy(world, "payer", SMALL)
    for amount, kind in [("5.00", "approve"), ("6.00", "reject"), ("500.00", "approve")]:
        world.decide(ask_to_pay(world, amount), kind)
    agent = set_stage(world, "payer", "bounded")
    record = record_of(agent, timezone.now())
    assert (str(record.agreement), str(record.overrides)) == ("1 of 2 (50%)", "1 of 3 (33%)")
    stages = []
    for _ in range(10):
        world.decide(ask_to_pay(world, "500.00"), "reject")
        stages.append(fresh(agent).stage)
    assert stages == ["bounded"] * 9 + ["assisted"]


def test_a_rules_approval_is_not_delivered_once_the_agent_is_no_longer_bounded(world):
    set_policy(world, "batched", rule("allow", "action is credit"), amounts=[CREDIT])
    set_stage(world, "batched", "bounded")
    thread = world.start("batched")
    world.decide(world.review(thread, "Text"), "approve", deliver=False)
    set_stage(world, "batched", "assisted")
    assert tool_results(world.work(thread)) == []
    assert (Pause.objects.earliest("created_at").status, Review.objects.filter(status="open").count()) == ("stale", 2)


def test_nobody_promotes_alone_or_skips_a_stage(world, paid):
    agent, now = set_stage(world, "payer", "inspect"), timezone.now()
    with pytest.raises(Conflict, match="only to shadow"):
        request_promotion(agent_id=agent.pk, stage=Stage.ASSISTED, message="Go", by=world.admin, now=now)
    asked = request_promotion(agent_id=agent.pk, stage=Stage.SHADOW, message="Go", by=world.admin, now=now)
    with pytest.raises(NotAllowed, match="another admin"):
        confirm_promotion(promotion_id=asked.pk, by=world.admin, now=now)
    assert confirm_promotion(promotion_id=asked.pk, by=world.other_admin, now=now).stage == "shadow"


def test_in_shadow_a_no_does_not_finish_a_step_that_was_approved_before(world):
    paid, builder = [], StateGraph(Notes)
    for name in "ab":
        builder.add_node(name, lambda state, name=name: {"log": [gate.ask(name, action=gate.Action(name=name)).type]})
        builder.add_edge(START, name)
    world.host("pair", builder.add_node("pay", lambda state: paid.append(state["log"])).add_edge("a", "pay").compile())
    thread = world.start("pair")
    world.decide(world.review(thread, "a"), "approve")
    set_stage(world, "pair", "shadow")
    world.decide(world.review(thread, "b"), "approve")
    assert (paid, fresh(thread).held_by) == ([], "stage")
