"""Hosted agents whose middleware was written only for `invoke`."""

import asyncio
import threading
from concurrent.futures import CancelledError
from contextlib import suppress

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, wrap_model_call, wrap_tool_call
from langchain_core.messages import ToolMessage
from langchain_core.tools import tool
from langgraph.types import interrupt

from reviews.runner.graphs import sync_middleware
from tests.graphs.callers import GO, MODES, Caller
from tests.threads.test_one_attempt import RENT, Bank, approved


@pytest.fixture(autouse=True)
def _as_in_a_runner():
    sync_middleware.install()


@wrap_tool_call
def passing_on(request, handler):
    return handler(request)


def paying(bank, *middleware, mode=MODES[0]):
    gated = HumanInTheLoopMiddleware({"pay": True}, interrupt_mode=mode)
    return create_agent(Caller(calls=[RENT]), [bank.tool], middleware=[gated, *middleware])


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("kind", "fields", "paid"), [("approve", {}, [700]), ("edit", {"args": {"amount": 5}}, [5]), ("reject", {}, [])]
)
def test_both_wrappers_run_and_the_tool_does_what_was_decided(world, mode, kind, fields, paid):
    bank, turns = Bank(), []

    @wrap_model_call
    def counting(request, handler):
        turns.append(len(request.messages))
        return handler(request)

    world.host("payer", paying(bank, counting, passing_on, mode=mode))
    thread = world.start("payer", GO)
    world.decide(world.review(thread), kind, **fields)

    assert (world.work(thread).status, bank.paid, turns) == ("finished", paid, [1, 3])


def test_it_can_refuse_an_approved_call(world):
    @wrap_tool_call
    def refusing(request, handler):
        return ToolMessage("Over the limit", tool_call_id=request.tool_call["id"], status="error")

    bank = Bank()
    thread = approved(world, paying(bank, refusing))

    assert (thread.status, bank.paid, thread.receipts.get(kind="outcome").result) == ("finished", [], "error")


@pytest.mark.parametrize(("repeatable", "tries", "trouble"), [([], 1, "may_have_acted"), (["pay"], 2, "")])
def test_it_tries_only_a_repeatable_tool_again(world, repeatable, tries, trouble):
    @wrap_tool_call
    def retrying(request, handler):
        with suppress(Exception):
            return handler(request)
        return handler(request)

    bank = Bank(TimeoutError())
    thread = approved(world, paying(bank, retrying), repeatable=repeatable)

    assert (len(bank.paid), thread.trouble) == (tries, trouble)


def test_a_tool_can_ask_through_it_and_takes_no_answer_to_a_changed_question(world):
    bank, payee = Bank(), ["Acme"]

    @tool
    def pay(amount: int):
        """Pay."""
        return interrupt(f"Pay {payee[0]}?") and bank.pay(amount)

    world.host("payer", create_agent(Caller(calls=[RENT]), [pay], middleware=[passing_on]))
    thread = world.start("payer", GO)
    payee[0] = "Apex"
    world.decide(world.review(thread), "respond", value=True)
    assert bank.paid == []

    world.decide(world.review(thread), "respond", value=True)
    assert (world.work(thread).status, bank.paid) == ("finished", [700])


def test_once_cancelled_it_calls_nothing():
    has_begun, may_go_on = threading.Event(), threading.Event()
    called, errors = [], []

    @wrap_tool_call
    def slow(request, handler):
        has_begun.set()
        may_go_on.wait()
        try:
            handler(request)
        except CancelledError as error:
            errors.append(error)

    async def handler(request):
        called.append(request)

    async def cancel_meanwhile():
        call = asyncio.ensure_future(slow.awrap_tool_call("Pay", handler))
        await asyncio.to_thread(has_begun.wait)
        call.cancel()
        await asyncio.wait([call])
        may_go_on.set()

    asyncio.run(cancel_meanwhile())

    assert (called, len(errors)) == ([], 1)
