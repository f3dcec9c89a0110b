"""One approval starts one attempt. A step that may have begun runs again only if that is safe, or a person says so."""

import re
import time

import pytest
from django.utils import timezone
from langchain_core.tools import tool
from langgraph.func import entrypoint, task
from langgraph.graph import START, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import RetryPolicy, interrupt

from reviews import gate
from reviews.controls.stop import lift, stop
from reviews.domain.errors import Conflict, Invalid
from reviews.models import Acting, Thread
from reviews.runtime import draining
from reviews.runtime.guard.step import Step
from reviews.runtime.hosted import snapshots
from reviews.runtime.hosted import thread as hosted_thread
from reviews.threads.intervene import intervene
from reviews.threads.queries.attention import Remedy, remedies
from tests.graphs.branches import calling
from tests.graphs.callers import APART, GO, MODES, agent
from tests.graphs.outside import Notes, chain
from tests.world import tool_results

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


@pytest.mark.parametrize("mode", MODES)
def test_a_tool_that_acts_and_then_times_out_is_left_to_a_manager_who_can_go_on_without_it(world, mode):
    bank = Bank(TimeoutError("no reply"))
    thread = approved(world, agent([bank.tool], [RENT], mode=mode))
    assert (bank.paid, thread.status, thread.trouble) == ([700], "failed", "may_have_acted")

    thread = find(world, thread, Remedy.GO_ON_WITHOUT, result="Paid, ref 81", message="In the ledger")

    assert (bank.paid, thread.status, thread.values["messages"][-1]["content"]) == ([700], "finished", "Paid, ref 81")
    said = thread.receipts.get(kind="intervention").content
    assert (said["finding"], said["result"], said["message"]) == ("acted", "Paid, ref 81", "In the ledger")
    assert thread.pauses.get().status == "applied"


@pytest.mark.parametrize("mode", MODES)
def test_a_managers_word_buys_one_more_attempt_and_no_more(world, mode):
    bank = Bank(TimeoutError(), TimeoutError())
    thread = approved(world, agent([bank.tool], [RENT], mode=mode))
    first = thread.unfinished[0].attempt

    thread = find(world, thread, Remedy.RETRY, attempt=first)
    assert (bank.paid, thread.trouble) == ([700, 700], "may_have_acted")
    with pytest.raises(Conflict, match="already settled"):
        find(world, thread, Remedy.RETRY, attempt=first)

    assert tool_results(find(world, thread, Remedy.RETRY)) == ["paid 700"]
    assert len(bank.paid) == 3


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
def dying(monkeypatch):
    """A bank whose worker loses its database just after the first payment, so that not even an error is stored."""
    savers, original = [], snapshots.Saver.__init__

    def remember(saver, *args, **kwargs):
        original(saver, *args, **kwargs)
        savers.append(saver)

    class Dying(Bank):
        def pay(self, amount):
            if not self.paid:
                savers[-1].connection.pgconn.finish()
            return super().pay(amount)

    monkeypatch.setattr(snapshots.Saver, "__init__", remember)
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


def test_a_payment_beside_one_that_fails_is_left_to_finish(world):
    paid = []

    @tool
    def pay(amount: int):
        """Pay."""
        time.sleep(0.3 if amount == 2 else 0)
        paid.append(amount)
        if amount == 1:
            raise TimeoutError
        return "paid"

    thread = approved(world, agent([pay], [("pay", {"amount": 1}), ("pay", {"amount": 2})]))
    assert [step.calls[0].args for step in thread.unfinished] == [{"amount": 1}]
    assert (tool_results(find(world, thread, Remedy.GO_ON_WITHOUT, result="by hand")), paid) == (
        ["by hand", "paid"],
        [1, 2],
    )


def test_each_of_several_steps_gets_its_own_finding_before_any_runs(world):
    bank = Bank(TimeoutError(), TimeoutError())
    thread = approved(world, agent([bank.tool], [("pay", {"amount": 1}), ("pay", {"amount": 2})]))
    attempts = {step.calls[0].args["amount"]: step.attempt for step in thread.unfinished}
    with pytest.raises(Conflict, match="each of them"):
        find(world, thread, Remedy.RETRY)

    assert find(world, thread, Remedy.RETRY, attempt=attempts[2]).status == "failed"
    thread = find(world, thread, Remedy.GO_ON_WITHOUT, attempt=attempts[1], result="by hand")

    assert (sorted(bank.paid), tool_results(thread)) == ([1, 2, 2], ["by hand", "paid 2"])


def test_one_of_several_calls_in_a_plain_tool_node_is_settled_by_itself(world):
    paid = []

    def pay(to: str):
        """Pay."""
        paid.append(to)
        if to == "b":
            raise TimeoutError
        return "paid"

    graph = calling(ToolNode([pay])).builder.compile(interrupt_before=["tools"])
    thread = find(world, approved(world, graph), Remedy.GO_ON_WITHOUT, result="by hand")
    assert (paid, tool_results(thread)) == (["a", "b"], ["paid", "by hand"])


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


def test_the_page_shows_what_was_approved_and_keeps_a_refused_finding(world):
    bank = Bank(TimeoutError("no reply"))
    world.host("payer", agent([bank.tool], [RENT]))
    thread = world.start("payer", GO)
    world.decide(world.review(thread), "edit", args={"amount": 650})
    manager, path = world.browser(world.manager), f"/threads/{thread.pk}/unfinished/"
    assert path in manager.get("/attention/").text
    assert all(each in manager.get(path).text for each in ("650", "reviewer1", "TimeoutError: no reply"))
    assert "700" not in re.sub(r"<[^>]*>|[TR]-\w+", "", manager.get(path).text), (
        "The model's own amount was never paid."
    )
    form = {"attempt": world.work(thread).unfinished[0].attempt, "remedy": "go_on_without", "message": "Rang them"}

    refused = manager.post(path, form)
    assert (refused.status_code, "Write the tool’s result" in refused.text, "Rang them" in refused.text) == (
        400,
        True,
        True,
    )
    manager.post(path, form | {"attempt": "an earlier one", "remedy": "retry"})
    assert (settle(world, thread).trouble, bank.paid) == ("may_have_acted", [650])

    manager.post(path, form | {"result": "Paid"})
    assert (world.work(thread).status, bank.paid) == ("finished", [650])


@pytest.mark.parametrize(
    ("result", "complaint"),
    [("paid", "not valid JSON"), ("[1]", "JSON object"), ('{"lgo": 1}', "no “lgo”"), ('{"receipts": []}', "reserved")],
)
def test_a_result_that_the_state_cannot_take_is_refused(world, result, complaint):
    thread = approved(world, in_a_later_node(Bank(TimeoutError())))
    with pytest.raises(Invalid, match=complaint):
        find(world, thread, Remedy.GO_ON_WITHOUT, result=result)
    assert remedies(world.work(thread)) == [Remedy.RETRY, Remedy.GO_ON_WITHOUT, Remedy.CANCEL]


def test_no_manager_is_asked_about_a_rejected_call_beside_an_approved_one(world, monkeypatch):
    bank = Bank()
    world.host("payer", agent([bank.tool], [RENT, ("pay", {"amount": 5})], mode="per_call"))
    thread = world.start("payer", GO)
    first, second = world.open_reviews(thread)
    world.decide(first, "approve")
    mishaps, finish = [TimeoutError()], Step.finish

    def fail_once(step):
        if mishaps:
            raise mishaps.pop()
        finish(step)

    monkeypatch.setattr(Step, "finish", fail_once)
    world.decide(second, "reject")
    assert (settle(world, thread).status, len(bank.paid), mishaps) == ("finished", 1, [])


@pytest.mark.parametrize(
    ("remedy", "label"),
    [
        (Remedy.GO_ON_WITHOUT, "Carried out, a manager found"),
        (Remedy.RETRY, "Tried again"),
        (Remedy.CANCEL, "Cancelled, may have acted"),
    ],
)
def test_the_review_of_the_call_that_failed_says_what_the_manager_found(world, remedy, label):
    bank = Bank(TimeoutError())
    greet = tool("greet", description="Greet.")(lambda: "greeted")
    thread = approved(world, agent([bank.tool, greet], [RENT, ("greet", {})]))
    find(world, thread, remedy, result="Paid")
    browser = world.browser(world.reviewer)
    pages = {each.title: browser.get(each.get_absolute_url()).text for each in thread.pauses.get().reviews.all()}
    assert (label in pages["Pay"], label in pages["Greet"]) == (True, False)
    assert browser.get("/decisions/").text.count(label) == 1
