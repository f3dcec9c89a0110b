"""One approval starts one attempt. A step that may have begun runs again only if that is safe, or a person says so."""

import pytest
from django.utils import timezone
from langchain_core.tools import tool
from langgraph.func import entrypoint, task
from langgraph.graph import START, StateGraph
from langgraph.types import RetryPolicy, interrupt

from merehaven.pooling import connect
from reviews import gate
from reviews.controls.stop import lift, stop
from reviews.models import Acting, Thread
from reviews.runner.graphs import thread as hosted_thread
from reviews.runtime import draining
from reviews.threads.intervene import intervene
from reviews.threads.queries.attention import Remedy
from tests.graphs.callers import APART, GO, MODES, agent
from tests.graphs.outside import Notes, chain

RENT = ("pay", {"amount": 700})


class Bank:
    """Takes no idempotency key. Each mishap strikes one payment, after it has been made."""

    def __init__(self, *mishaps):
        self.paid, self.mishaps = [], list(mishaps)

        @tool
        def pay(amount: int):
            """Pay."""
            return self.pay(amount)

        self.tool = pay

    def pay(self, amount):
        self.paid.append(amount)
        if self.mishaps:
            raise self.mishaps.pop(0)
        return f"paid {amount}"


def settle(world, thread):
    """Let every automatic retry happen."""
    for _ in range(8):
        Thread.objects.update(retry_at=None)
        thread = world.work(thread)
    return thread


def approved(world, graph, value=GO, **declared):
    world.host("payer", graph, **declared)
    thread = world.start("payer", value)
    for review in world.open_reviews(thread):
        if "approve" in review.snapshot.proposal.allowed:
            world.decide(review, "approve")
        else:
            world.decide(review, "respond", value=True)
    return settle(world, thread)


def find(world, thread, remedy, **details):
    intervene(thread_id=thread.pk, remedy=remedy, by=world.manager, now=timezone.now(), **details)
    return settle(world, thread)


def asks(state):
    return {"log": [interrupt("Pay?")]}


def in_the_asking_node(bank):
    return chain(("pay", lambda _: {"log": [interrupt("Pay?") and bank.pay(700)]}))


def in_a_later_node(bank):
    return chain(asks, ("pay", lambda _: {"log": [bank.pay(700)]}))


def in_an_async_node(bank):
    async def pay(state):
        return {"log": [bank.pay(700)]}

    return chain(asks, pay)


def in_a_subgraph(bank):
    return chain(("inner", in_a_later_node(bank)))


def in_a_subgraph_that_a_node_calls(bank):
    inner = in_a_later_node(bank)
    return chain(("outer", lambda state: inner.invoke(state)))


def in_a_graph_of_its_own(bank):
    inner = chain(("pay", lambda _: {"log": [bank.pay(700)]}))
    return chain(asks, ("outer", lambda _: inner.invoke({}, APART)))


def behind_a_breakpoint(bank):
    return chain(("plan", lambda _: {}), ("pay", lambda _: {"log": [bank.pay(700)]}), interrupt_before=["pay"])


def in_a_task(bank):
    pay = task(bank.pay)

    @entrypoint()
    def flow(_: dict):
        interrupt("Pay?")
        return pay(700).result()

    return flow


SHAPES = [
    in_the_asking_node,
    in_a_later_node,
    in_an_async_node,
    in_a_subgraph,
    in_a_subgraph_that_a_node_calls,
    in_a_graph_of_its_own,
    behind_a_breakpoint,
    in_a_task,
]


@pytest.mark.parametrize("shape", SHAPES)
def test_no_shape_of_graph_pays_twice_by_itself(world, shape):
    bank = Bank(ConnectionError())
    thread = approved(world, shape(bank), {"log": []})
    assert (bank.paid, thread.trouble) == ([700], "may_have_acted")

    thread = find(world, thread, Remedy.GO_ON_WITHOUT, result='{"log": ["by hand"]}')

    assert (bank.paid, thread.status, thread.values["log"][-1]) == ([700], "finished", "by hand")


@pytest.fixture
def dying():
    """A bank whose worker loses its lease just after the first payment, so that not even an error is stored."""

    class Dying(Bank):
        def pay(self, amount):
            if not self.paid:
                with connect() as direct:
                    direct.execute("DELETE FROM reviews_lease")
            return super().pay(amount)

    return Dying()


@pytest.mark.parametrize("shape", [*SHAPES, *MODES])
@pytest.mark.parametrize(("remedy", "paid"), [(Remedy.GO_ON_WITHOUT, [700]), (Remedy.RETRY, [700, 700])])
@pytest.mark.slow
def test_a_step_whose_worker_was_lost_is_left_to_a_manager(world, dying, shape, remedy, paid):
    is_agent = shape in MODES
    thread = approved(world, agent([dying.tool], [RENT], mode=shape) if is_agent else shape(dying))
    assert (dying.paid, thread.trouble, world.open_reviews(thread)) == ([700], "may_have_acted", [])

    thread = find(world, thread, remedy, result="Paid" if is_agent else "")

    assert (dying.paid, thread.status, thread.pauses.get().status) == (paid, "finished", "applied")


def test_the_model_is_tried_again_by_itself_and_the_tool_is_not(world):
    bank = Bank()
    thread = approved(world, agent([bank.tool], [RENT], mishaps=[TimeoutError(), ConnectionError()]))
    assert (bank.paid, thread.status) == ([700], "finished")


@pytest.mark.parametrize("name", ["pay", "tools", "*"])
def test_a_tool_that_its_author_calls_repeatable_is_tried_again(world, name):
    bank = Bank(TimeoutError())
    thread = approved(world, agent([bank.tool], [RENT]), repeatable=[name])
    assert (bank.paid, thread.status) == ([700, 700], "finished")


def test_a_node_with_a_retry_policy_is_tried_again(world):
    bank = Bank(ConnectionError())
    builder = StateGraph(Notes).add_node(asks).add_edge(START, "asks").add_edge("asks", "pay")
    builder.add_node("pay", lambda _: {"log": [bank.pay(700)]}, retry_policy=RetryPolicy(max_attempts=1))
    assert (approved(world, builder).status, bank.paid) == ("finished", [700, 700])


def test_a_failure_after_a_rejection_is_tried_again(world):
    bank = Bank(TimeoutError())
    payload = {"action_request": {"action": "pay"}, "config": {"allow_accept": True, "allow_ignore": True}}
    world.host("payer", chain(("ask", lambda _: {"log": interrupt(payload)}), ("tell", lambda _: bank.pay(0) and {})))
    thread = world.start("payer")
    world.decide(world.review(thread), "reject")
    assert (settle(world, thread).status, bank.paid) == ("finished", [0, 0])


def with_the_gate(keys, mishaps, *, takes_key):
    def pay(state):
        answer = gate.ask("Pay", action=gate.Action(name="pay", args={"amount": 7}), editable={"amount": {}})
        keys.append(answer.idempotency_key if takes_key else gate.effect(answer, "Paid")["idempotency_key"])
        if mishaps:
            raise mishaps.pop()

    return pay


@pytest.mark.parametrize(("takes_key", "status", "tries"), [(True, "finished", 2), (False, "failed", 1)])
def test_a_gated_step_is_tried_again_only_if_it_took_the_key(world, takes_key, status, tries):
    keys = []
    thread = approved(world, chain(with_the_gate(keys, [TimeoutError()], takes_key=takes_key)))
    assert (thread.status, len(keys), len(set(keys))) == (status, tries, 1)


@pytest.mark.parametrize(("kind", "fields", "distinct"), [("approve", {}, 1), ("edit", {"args": {"amount": 8}}, 2)])
def test_the_key_is_the_same_after_ask_again_unless_the_action_is_not(world, kind, fields, distinct):
    keys = []
    thread = approved(world, chain(with_the_gate(keys, [ValueError()], takes_key=True)))
    world.decide(world.review(find(world, thread, Remedy.ASK_AGAIN)), kind, **fields)
    assert (len(keys), len(set(keys))) == (2, distinct)


def test_the_same_action_asked_for_twice_has_two_keys_and_so_has_another_thread(world):
    keys = []
    pay = with_the_gate(keys, [], takes_key=True)
    world.host("payer", chain(("first", pay), ("second", pay)))
    for thread in (world.start("payer"), world.start("payer")):
        world.decide(world.review(thread), "approve")
        world.decide(world.review(thread), "approve")
    assert len(set(keys)) == len(keys) == 4


def test_a_request_that_is_sent_again_after_its_thread_was_lost_has_the_same_key(world):
    keys = []
    world.host("payer", chain(with_the_gate(keys, [], takes_key=True)))
    for _ in range(2):
        world.decide(world.review(world.start("payer", idempotency_key="invoice 9")), "approve")
        Thread.objects.update(idempotency_key="")  # As if a restore had removed it.
    assert (len(keys), len(set(keys))) == (2, 1)


def test_a_planned_stop_lets_the_step_finish_and_leaves_no_work_for_a_manager(world, monkeypatch):
    monkeypatch.setattr(draining, "_is_draining", False)
    paid, told = [], []

    def pay(state):
        draining.drain()
        assert draining.is_acting()
        return chain(("first", lambda _: paid.append(1)), ("second", lambda _: paid.append(2))).invoke({})

    thread = approved(world, chain(asks, pay, ("tell", lambda _: told.append(1))))
    assert (paid, told, thread.status, thread.trouble) == ([1, 2], [], "running", "")

    monkeypatch.setattr(draining, "_is_draining", False)
    assert (world.work(thread).status, paid, told) == ("finished", [1, 2], [1])


def test_a_step_that_may_have_begun_without_a_record_is_left_to_a_manager(world, monkeypatch):
    bank = Bank()
    with monkeypatch.context() as patch:  # The worker is lost before the step is recorded.
        patch.setattr(hosted_thread, "save_note", lambda *_: 1 / 0)
        patch.setattr("reviews.threads.advance.record_failure", lambda *_: None)
        world.host("payer", behind_a_breakpoint(bank))
        thread = world.start("payer")
        world.decide(world.review(thread), "approve")
    Thread.objects.update(acting=Acting.UNRECORDED)

    thread = settle(world, thread)

    assert (bank.paid, thread.trouble) == ([], "may_have_acted")
    assert (find(world, thread, Remedy.RETRY).status, bank.paid) == ("finished", [700])


def test_a_stop_holds_a_queued_run_until_it_is_lifted(world):
    bank = Bank()
    world.host("payer", agent([bank.tool], [RENT], gated={}))
    thread = world.start("payer", GO, run=False)
    switch = stop(agent=None, message="Incident", by=world.manager, now=timezone.now())
    assert (settle(world, thread).held_by, bank.paid) == ("stop", [])

    lift(stop_id=switch.pk, message="Over", by=world.manager, now=timezone.now())
    assert (world.work(thread).status, bank.paid) == ("finished", [700])
