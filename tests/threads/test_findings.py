"""What a manager finds of a step that may have acted, and what the thread does next."""

import re
import time

import pytest
from langchain_core.tools import tool
from langgraph.prebuilt import ToolNode

from reviews.domain.errors import Conflict, Invalid
from reviews.runner.guard.step import Step
from reviews.threads.queries.attention import Remedy, remedies
from tests.graphs.branches import calling
from tests.graphs.callers import GO, MODES, agent
from tests.threads.test_one_attempt import RENT, Bank, approved, find, in_a_later_node, settle
from tests.world import tool_results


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
    reviews = thread.pauses.get().reviews.order_by("position")
    pay, greet = (browser.get(each.get_absolute_url(), headers={"hx-request": "true"}).text for each in reviews)
    assert (label in pay, label in greet) == (True, False)
    assert browser.get("/decisions/").text.count(label) == 1
