"""A node that no longer asks its question when it runs again releases nothing."""

import asyncio

import pytest
from langchain_core.tools import tool
from langgraph.func import entrypoint, task
from langgraph.prebuilt import ToolNode
from langgraph.types import interrupt

from reviews import gate
from reviews.threads.queries.attention import Remedy, remedies
from tests.graphs.branches import calling
from tests.graphs.callers import APART, GO, MODES, agent
from tests.graphs.outside import chain

from ..threads.test_attention import apply
from .test_bound_answers import say_yes, statuses

REQUEST = {
    "action_request": {"action": "pay", "args": {"amount": 900}},
    "config": {"allow_accept": True, "allow_ignore": True},
}


def is_refused():
    return interrupt([REQUEST])[0]["type"] != "accept"


def with_middleware(mode):
    def build(is_large, pay):
        gated = {"pay": {"allowed_decisions": ["approve", "reject"], "when": lambda _: is_large()}}
        return agent(
            [tool("pay", description="Pay.")(lambda amount: pay())], [("pay", {"amount": 900})], gated=gated, mode=mode
        )

    return build


def pays_in_the_next_node(is_large, pay):
    def check(state):
        return {"text": "no" if is_large() and is_refused() else "yes"}

    return chain(check, ("act", lambda state: {"log": [state["text"] == "yes" and pay()]}))


def pays_in_the_same_node(is_large, pay):
    def act(state):
        if is_large():  # noqa: SIM102
            if is_refused():
                return {}
        try:
            pay()
        except Exception:
            pay()
        return {}

    return chain(act)


def pays_early_in_an_async_node(is_large, pay):
    async def act(state):
        await asyncio.sleep(0)
        if not is_large():
            return {"log": [pay()]}
        return {"log": [is_refused() or pay()]}

    return chain(act)


def pays_after_a_helper(is_large, pay):
    def may_pay():
        return not (is_large() and is_refused())

    def act(state):
        if may_pay():
            pay()

    return chain(act)


def pays_on_its_questions_line(is_large, pay):
    return chain(("act", lambda state: {"log": [(is_large() and is_refused()) or pay()]}))


def pays_inside_a_tool(is_large, pay):
    @tool("pay")
    def transfer(amount: int):
        """Pay."""
        if is_large() and is_refused():
            return "refused"
        return pay()

    return agent([transfer], [("pay", {"amount": 900})], gated={})


def pays_in_a_task(is_large, pay):
    @task
    def check():
        return is_refused()

    @entrypoint()
    def flow(_: dict):
        return (is_large() and check().result()) or task(pay)().result()

    return flow


def pays_after_the_gate(is_large, pay):
    def act(state):
        if is_large() and not gate.ask("Pay", action=gate.Action(name="pay")).approved:
            return
        pay()

    return chain(act)


CONDITIONAL = [
    *map(with_middleware, MODES),
    pays_in_the_next_node,
    pays_in_the_same_node,
    pays_early_in_an_async_node,
    pays_after_a_helper,
    pays_on_its_questions_line,
    pays_inside_a_tool,
    pays_in_a_task,
    pays_after_the_gate,
]


def paused_on_a_condition(world, build):
    limits, paid = [500], []

    def pay():
        paid.append(900)
        return "paid"

    world.host("payer", build(lambda: limits[0] < 900, pay))
    return world.start("payer", GO), limits, paid


@pytest.mark.parametrize("build", CONDITIONAL)
def test_a_rejection_releases_nothing_when_the_node_no_longer_asks(world, build):
    thread, limits, paid = paused_on_a_condition(world, build)
    limits[0] = 1000

    world.decide(world.review(thread), "reject")

    thread = world.work(thread)
    assert (paid, thread.trouble, statuses(thread)) == ([], "no_longer_asks", ["stale"])
    assert remedies(thread) == [Remedy.ASK_AGAIN, Remedy.CANCEL]
    limits[0] = 500
    world.decide(world.review(apply(world, thread, Remedy.ASK_AGAIN)), "approve")
    assert (paid, world.work(thread).status) == ([900], "finished")


@pytest.mark.parametrize("build", CONDITIONAL)
def test_an_approval_that_is_no_longer_asked_for_waits_until_a_manager_lets_it_go_on(world, build):
    thread, limits, paid = paused_on_a_condition(world, build)
    limits[0] = 1000
    world.decide(world.review(thread), "approve")
    assert (paid, world.work(thread).trouble) == ([], "no_longer_asks")
    assert (apply(world, thread, Remedy.GO_ON).status, paid) == ("finished", [900])


def test_a_call_that_waits_beside_an_approved_one_does_not_run_when_its_condition_lapses(world):
    limits, paid = [500], []
    gated = {
        "pay": {"allowed_decisions": ["approve", "reject"], "when": lambda r: r.tool_call["args"]["amount"] > limits[0]}
    }
    pay = tool("pay", description="Pay.")(lambda amount: paid.append(amount))
    world.host(
        "payer", agent([pay], [("pay", {"amount": 2000}), ("pay", {"amount": 900})], gated=gated, mode="per_call")
    )
    large = next(
        r for r in world.open_reviews(world.start("payer", GO)) if r.snapshot.proposal.action.args["amount"] == 2000
    )
    limits[0] = 1000
    world.decide(large, "approve")
    assert paid == [2000]


def test_a_helper_that_asks_only_about_some_items_is_not_taken_for_one_that_no_longer_asks(world):
    def is_cleared(amount):
        if amount < 500:
            return True
        return interrupt(f"Pay {amount}?")

    def act(state):
        small = is_cleared(1)
        large = [amount for amount in (2, 900) if is_cleared(amount)]
        return {"log": [small, large]}

    world.host("payer", chain(act))
    assert say_yes(world, world.start("payer")).values["log"] == [True, [2, 900]]


def test_tools_that_a_node_used_before_asking_may_run_again(world):
    def pay(to: str):
        """Look up."""
        return to.upper()

    lookups = calling(ToolNode([pay]))

    def act(state):
        found = lookups.invoke({"messages": []}, APART)["messages"][-1].text + tool(pay).invoke({"to": "c"})
        return {"log": [found, interrupt(f"Pay {found}?")]}

    world.host("payer", chain(act))
    assert say_yes(world, world.start("payer")).values["log"] == ["BC", True]
