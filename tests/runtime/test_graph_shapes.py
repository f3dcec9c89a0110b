"""Less usual graphs under an approval: called subgraphs, routers, commands, decorators and retry wrappers."""

import asyncio
import functools
import logging
from contextlib import suppress
from typing import TypedDict
from uuid import uuid4

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, ToolRetryMiddleware
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.func import entrypoint, task
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send, interrupt
from langsmith import traceable
from pydantic import BaseModel

from reviews.threads.queries.attention import Remedy
from tests.graphs.callers import MODES, Caller, Wordy
from tests.graphs.outside import Notes, chain
from tests.threads.test_one_attempt import RENT, Bank, approved, asks, find, settle


def inbox(amount):
    return {
        "action_request": {"action": "pay", "args": {"amount": amount}},
        "config": {"allow_accept": True, "allow_ignore": True},
    }


def begin(world, graph, value=None):
    world.host("payer", graph)
    return world.start("payer", value)


def yes(world, thread):
    review = world.open_reviews(thread)[0]
    if "approve" in review.snapshot.proposal.allowed:
        world.decide(review, "approve")
    else:
        world.decide(review, "respond", value=True)
    return settle(world, thread)


def seen(world, thread):
    return thread.status, str(thread.trouble), len(world.open_reviews(thread))


def page_of(thread):
    return f"/threads/{thread.pk}/unfinished/"


DONE = ("finished", "", 0)


def test_a_called_subgraph_starts_afresh_if_its_input_has_changed(world):
    bank, price = Bank(), [25]
    review = chain(("ask", lambda s: {"log": [interrupt(inbox(int(s["text"])))[0]["type"]]}))

    def buy(state):
        amount = price[0]
        if review.invoke({"text": str(amount)})["log"] == ["accept"]:
            bank.pay(amount)
        return {}

    thread = begin(world, chain(buy))
    price[0] = 2500
    thread = yes(world, thread)
    again = world.review(thread)
    assert (bank.paid, again.snapshot.proposal.action.args, bool(again.replaces)) == ([], {"amount": 2500}, True)
    assert (seen(world, yes(world, thread)), bank.paid) == (DONE, [2500])


def test_a_tool_that_ran_on_the_first_answer_does_not_run_again_for_the_second(world):
    bank = Bank()

    def pay_all(state):
        for amount in (1, 2):
            if interrupt(inbox(amount))[0]["type"] == "accept":
                bank.tool.invoke({"amount": amount})
        return {}

    thread = yes(world, begin(world, chain(pay_all)))
    world.decide(world.review(thread), "reject")
    assert bank.paid == [1]


def test_a_router_that_fails_is_part_of_its_node_and_is_never_run_again_by_itself(world):
    bank = Bank(*[TimeoutError() for _ in range(9)])
    builder = StateGraph(Notes).add_node(asks).add_edge(START, "asks").add_edge("asks", "n")
    builder.add_node("n", lambda _: {"log": ["x"]}).add_node("book", lambda _: {"log": ["booked"]})
    builder.add_conditional_edges("n", lambda _: bank.pay(700) and "book", ["book"])
    thread = approved(world, builder.compile(), {"log": []})
    assert (bank.paid, thread.trouble) == ([700], "may_have_acted")
    thread = find(world, thread, Remedy.GO_ON_WITHOUT)
    assert (bank.paid, thread.trouble) == ([700, 700], "may_have_acted")


def test_a_caller_that_runs_again_on_a_finding_gets_one_more_attempt_and_no_more(world):
    bank, told = Bank(), Bank(TimeoutError())
    tell = task(told.pay)

    @entrypoint()
    def flow(_: dict):
        interrupt("Pay?")
        bank.pay(700)
        return tell(0).result()

    thread = approved(world, flow, {"log": []})
    assert (bank.paid, thread.trouble) == ([700], "may_have_acted")
    assert "flow runs again from its first line" in world.browser(world.manager).get(page_of(thread)).text
    bank.mishaps = [TimeoutError() for _ in range(9)]
    thread = find(world, thread, Remedy.GO_ON_WITHOUT, result='"told"')
    assert (bank.paid, [step.node for step in thread.unfinished if not step.finding]) == ([700, 700], ["flow"])


def test_a_breakpoint_in_a_called_subgraph_is_no_step_cut_short(world):
    bank = Bank()
    inner = chain(("plan", lambda _: {}), ("pay", lambda _: {"log": [bank.pay(700)]}), interrupt_before=["pay"])
    thread = begin(world, chain(asks, ("outer", lambda state: inner.invoke(state))))
    thread = yes(world, yes(world, thread))
    assert (seen(world, thread), bank.paid) == (DONE, [700]), thread.cause


def logged(function):
    @functools.wraps(function)
    def wrapper(*args):
        result = function(*args)
        logging.debug("Done.")
        return result

    return wrapper


@pytest.mark.parametrize("decorate", [logged, traceable], ids=["own", "traceable"])
def test_a_decorator_that_a_node_shares_with_its_helper_is_not_taken_for_the_node(world, decorate):
    bank = Bank()

    @decorate
    def price():
        return 700

    @decorate
    def pay(state):
        amount = price()
        if amount > 100:
            interrupt(inbox(amount))
        return {"log": [bank.pay(amount)]}

    thread = yes(world, begin(world, chain(pay)))
    assert (seen(world, thread), bank.paid) == (DONE, [700]), thread.cause


@pytest.mark.parametrize("how", ["ainvoke", "gather", "map"])
def test_a_helper_may_return_unasked_however_it_is_called_for_each_item(world, how):
    def check(amount: int):
        """Check."""
        if amount > 100:
            interrupt(inbox(amount))
        return amount

    async def acheck(amount):
        return check(amount)

    async def node(state):
        if how == "map":
            return {"log": list(map(check, (5, 700)))}
        if how == "gather":
            return {"log": list(await asyncio.gather(acheck(5), acheck(700)))}
        results = []
        for amount in (5, 700):
            results.append(await tool(check).ainvoke({"amount": amount}))
        return {"log": results}

    thread = yes(world, begin(world, chain(node)))
    assert seen(world, thread) == DONE, thread.cause


def test_going_on_without_a_node_that_chooses_its_successor_takes_that_choice(world):
    bank = Bank(TimeoutError())
    builder = StateGraph(Notes).add_node(asks).add_edge(START, "asks").add_edge("asks", "pay")
    builder.add_node("pay", lambda _: Command(update={"log": [bank.pay(700)]}, goto="book"), destinations=("book",))
    builder.add_node("book", lambda _: {"log": ["booked"]})
    thread = approved(world, builder.compile(), {"log": []})
    browser = world.browser(world.manager)
    finding = {"attempt": thread.unfinished[0].attempt, "remedy": "go_on_without"}
    assert "Say where it would have gone" in browser.post(page_of(thread), finding).text
    browser.post(page_of(thread), finding | {"goes_to": "book"})
    assert (world.work(thread).values["log"][-1], bank.paid) == ("booked", [700])


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("repeatable", "tries", "trouble"), [([], 1, "may_have_acted"), (["pay"], 3, "")])
def test_retry_middleware_tries_only_a_repeatable_tool_again(world, mode, repeatable, tries, trouble):
    bank = Bank(TimeoutError(), TimeoutError())
    middleware = [HumanInTheLoopMiddleware({"pay": True}, interrupt_mode=mode), ToolRetryMiddleware(initial_delay=0)]
    graph = create_agent(Caller(calls=[RENT]), [bank.tool], middleware=middleware)
    thread = approved(world, graph, repeatable=repeatable)
    assert (len(bank.paid), thread.trouble) == (tries, trouble)


@pytest.mark.parametrize("how", ["parent", "message"])
def test_a_uuid_from_the_caller_and_a_replayed_message_are_no_change(world, how):
    ask = task(lambda ref: interrupt({"question": "Pay?", "ref": ref}), name="ask")
    model = Wordy(said=[])

    @entrypoint()
    def flow(_: dict):
        if how == "message":
            return interrupt({"question": "Pay?", "ref": model.invoke("hello")})
        return ask(str(uuid4())).result()

    thread = yes(world, begin(world, flow))
    assert seen(world, thread) == DONE


def test_a_prompt_with_another_account_number_is_another_prompt(world):
    model, account = Wordy(said=[]), ["1234567890"]
    thread = begin(world, chain(("n", lambda _: {"log": [interrupt(model.invoke(f"Pay {account[0]}").text)]})))
    account[0] = "9999999999"
    yes(world, thread)
    assert len(model.said) == 2


def test_a_task_whose_error_was_caught_is_not_run_again_by_the_next_answer(world):
    @task
    def optional():
        raise LookupError("no such record")

    @entrypoint()
    def flow(_: dict):
        interrupt("First?")
        with suppress(LookupError):
            optional().result()
        return interrupt("Second?")

    thread = yes(world, yes(world, begin(world, flow)))
    assert (thread.trouble, "LookupError: no such record" in thread.cause) == ("may_have_acted", True)
    assert seen(world, find(world, thread, Remedy.GO_ON_WITHOUT)) == DONE


class Pay(TypedDict, total=False):
    amount: int
    payable: bool


def test_an_edit_keeps_the_route_that_a_command_chose_beside_a_router(world):
    ran = []
    builder = StateGraph(Pay).add_edge(START, "check")
    builder.add_node("check", lambda s: Command(goto="audit"), destinations=("audit",))
    builder.add_node("audit", lambda s: ran.append("audit")).add_node("pay", lambda s: ran.append("pay"))
    builder.add_conditional_edges("check", lambda s: "pay" if s["amount"] else END)
    thread = begin(world, builder.compile(interrupt_before=["pay"]), {"amount": 7})
    world.decide(world.review(thread), "edit", args={"amount": 8})
    assert sorted(ran) == ["audit", "pay"]


def test_an_edit_can_reroute_to_a_send(world):
    bank = Bank()
    builder = StateGraph(Pay).add_edge(START, "check").add_node("check", lambda s: {})
    builder.add_node("pay", lambda s: bank.pay(s["amount"]) and {})
    builder.add_conditional_edges("check", lambda s: [Send("pay", s)] if s["amount"] > 7 else "pay", ["pay"])
    thread = begin(world, builder.compile(interrupt_before=["pay"]), {"amount": 7})
    world.decide(world.review(thread), "edit", args={"amount": 8})
    assert bank.paid == [8]


def test_a_router_that_fails_once_does_not_end_the_thread(world):
    bank = Bank(TimeoutError())
    builder = StateGraph(Notes).add_edge(START, "n")
    builder.add_node("n", lambda _: {"log": ["x"]}).add_node("book", lambda _: {"log": ["booked"]})
    builder.add_conditional_edges("n", lambda _: bank.pay(0) and "book", ["book"])
    thread = settle(world, begin(world, builder.compile()))
    assert thread.values["log"] == ["x", "booked"], thread.status


def test_async_tasks_that_ask_side_by_side_each_pay_once(world):
    bank = Bank()

    @task
    async def ask(amount):
        return interrupt(inbox(amount))[0]["type"] == "accept"

    @task
    async def pay(amount):
        return bank.pay(amount)

    async def one(amount):
        return await ask(amount) and await pay(amount)

    @entrypoint()
    async def flow(_: dict):
        return await asyncio.gather(one(1), one(2))

    thread = begin(world, flow)
    for _ in range(4):
        if world.open_reviews(thread):
            thread = yes(world, thread)
    assert (seen(world, thread), sorted(bank.paid)) == (DONE, [1, 2]), thread.cause


def test_branches_that_call_one_subgraph_each_pay_once(world):
    bank = Bank()
    inner = chain(
        ("ask", lambda s: {"log": interrupt(inbox(int(s["text"])))}), ("pay", lambda s: bank.pay(s["text"]) and {})
    )
    builder = StateGraph(Notes).add_node("one", lambda s: {"log": inner.invoke(s)["log"]})
    builder.add_conditional_edges(START, lambda _: [Send("one", {"text": n}) for n in "12"], ["one"])
    thread = yes(world, yes(world, begin(world, builder.compile())))
    assert (seen(world, thread), sorted(bank.paid)) == (DONE, ["1", "2"]), thread.cause


def test_a_node_that_waits_in_a_task_is_not_run_again_for_its_siblings_answer(world):
    bank = Bank()
    confirm = task(lambda: interrupt(inbox(0)), name="confirm")

    def left(state):
        bank.pay(700)
        confirm().result()

    builder = StateGraph(Notes).add_node(asks).add_edge(START, "asks").add_node(left).add_edge("asks", "left")
    builder.add_node("right", lambda _: {"log": interrupt(inbox(9))}).add_edge("asks", "right")
    thread = yes(world, begin(world, builder.compile()))
    (right,) = [each for each in world.open_reviews(thread) if each.pause.node == "right"]
    world.decide(right, "reject")
    assert bank.paid == [700]


def test_a_reply_that_cannot_be_loaded_again_is_asked_for_afresh(world):
    class Parsed(BaseModel):
        amount: int

    # As langchain-openai leaves it, for with_structured_output.
    replies = iter([AIMessage("{}", additional_kwargs={"parsed": Parsed(amount=7)}) for _ in range(9)])
    model = GenericFakeChatModel(messages=replies)

    def node(state):
        parsed = model.invoke("How much?").additional_kwargs["parsed"]
        return {"log": interrupt(inbox(parsed.amount))}

    thread = begin(world, chain(node))
    assert seen(world, thread) == ("waiting", "", 1), thread.cause
    thread = yes(world, thread)
    assert seen(world, thread) == DONE, thread.cause
