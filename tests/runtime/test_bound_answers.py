"""An answer reaches its node only if the node, run again, asks what the reviewer was shown."""

import asyncio
import time
from datetime import UTC, datetime, timedelta
from uuid import UUID, uuid4

import pytest
from django.db import connection
from django.utils import timezone
from langchain_core.tools import tool
from langgraph.cache.memory import InMemoryCache
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.graph import START, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import CachePolicy, Command, interrupt

from reviews import gate
from reviews.erasure.wipe import wipe_threads
from reviews.models import ModelUsage
from reviews.threads.deliver import MAX_CHANGES
from reviews.threads.queries.attention import Remedy, remedies
from tests.graphs.branches import beside, calling
from tests.graphs.callers import APART, GO, MODES, Wordy, agent
from tests.graphs.outside import Notes, chain

from ..threads.test_attention import apply


def say_yes(world, thread, title=""):
    world.decide(world.review(thread, title), "respond", value=True)
    return world.work(thread)


def statuses(thread):
    return [pause.status for pause in thread.pauses.order_by("created_at")]


def asking(world, payload, **declared):
    """A thread whose node asks with `payload()`, and the list of payloads that it has acted on."""
    done = []

    def act(state):
        asked = payload()
        if interrupt(asked):
            done.append(asked)

    world.host("asker", chain(act), **declared)
    return world.start("asker"), done


def test_a_changed_request_is_reviewed_again_with_the_difference_shown(world):
    fares = [40]
    thread, done = asking(world, lambda: {"question": "Book it?", "fare": fares[0]})
    fares[0] = 4000

    thread = say_yes(world, thread)

    assert (done, statuses(thread), thread.trouble) == ([], ["stale", "waiting"], "stale")
    page = world.browser(world.reviewer).get(world.review(thread).get_absolute_url()).text
    assert page.index("<del>") < page.index("40<") < page.index("<ins>") < page.index("4000")
    assert (say_yes(world, thread).status, done) == ("finished", [{"question": "Book it?", "fare": 4000}])


def test_an_earlier_answer_is_not_replayed_to_another_question(world):
    names, agreed = ["Ida", "Joe"], []

    def act(state):
        agreed.extend([name for name in list(names) if interrupt(f"Pay {name}?")])

    world.host("asker", chain(act))
    thread = say_yes(world, world.start("asker"))
    names[0] = "Eve"

    thread = say_yes(world, thread, "Joe")

    assert (agreed, statuses(thread), world.review(thread).title) == ([], ["applied", "stale", "waiting"], "Pay Eve?")
    world.decide(world.review(thread), "respond", value=False)
    assert "has had an answer before" in world.review(thread).snapshot.proposal.caveats[0]
    assert (say_yes(world, thread, "Joe").status, agreed) == ("finished", ["Joe"])


def test_a_node_that_waits_beside_an_answered_one_is_not_run_again(world):
    runs = []

    def other(state):
        runs.append(1)
        interrupt({"question": "Colour?", "run": len(runs)})

    world.host("pair", beside(lambda _: {"log": [interrupt("Go?")]}, other))
    thread = world.start("pair")
    waiting = world.review(thread, "Colour")
    assert (world.review(say_yes(world, thread, "Go")), runs) == (waiting, [1])


FRESH = {
    "a time": lambda: datetime.now(UTC),
    "local time as text": lambda: f"Asked at {datetime.now()}.",  # noqa: DTZ005
    "a deadline": lambda: (datetime.now(UTC) + timedelta(hours=4)).isoformat(),
    "seconds": time.time,
    "nanoseconds": time.time_ns,
    "a UUID": uuid4,
    "a UUID in text": lambda: f"req-{uuid4().hex}",
}


@pytest.mark.parametrize("make", FRESH.values(), ids=FRESH)
def test_a_time_or_uuid_that_the_node_makes_is_no_change_unless_it_is_an_argument(world, make):
    thread, done = asking(world, lambda: {"question": "Go?", "meta": [make()]})
    assert (say_yes(world, thread).status, len(done)) == ("finished", 1)

    thread, done = asking(world, lambda: {"question": "Go?", "args": {"when": make()}})
    assert (say_yes(world, thread).trouble, done) == ("stale", [])


@pytest.mark.parametrize(
    "values",
    [
        [str(UUID(int=1, version=4)), str(UUID(int=2, version=4))],
        [datetime.now(UTC), datetime.now(UTC) + timedelta(days=1)],
        [datetime.now(UTC), datetime.now(UTC) - timedelta(minutes=1)],
        [1_000_000_000, 1_000_000_001],
    ],
    ids=["an account", "a later day", "an earlier time", "an amount"],
)
def test_a_time_or_uuid_that_the_node_reads_is_a_change(world, values):
    unread = list(values)
    thread, done = asking(world, lambda: {"question": "Go?", "of": unread.pop(0)})
    assert (say_yes(world, thread).trouble, done) == ("stale", [])


def test_a_node_that_differs_on_every_run_is_stopped_and_its_author_told_which_field(world):
    def payload():
        return {"question": "Go?", "trace": {"id": uuid4().hex[:6]}}

    thread, done = asking(world, payload)
    for _ in range(MAX_CHANGES):
        thread = say_yes(world, thread)

    assert (thread.trouble, done, world.open_reviews(thread)) == ("keeps_changing", [], [])
    assert "“trace.id”" in thread.cause
    assert statuses(thread) == ["stale"] * MAX_CHANGES

    _, done = asking(world, payload, ignored_fields=["trace"])
    assert (say_yes(world, apply(world, thread, Remedy.ASK_AGAIN)).status, len(done)) == ("finished", 1)


WAYS_TO_DRAFT = {
    "invoke": lambda model: model.invoke("Write").text,
    "stream": lambda model: "".join(chunk.text for chunk in model.stream("Write")),
    "twice": lambda model: [model.invoke("Write").text, model.invoke("Write").text],
    "batch": lambda model: [reply.text for reply in model.batch(["One", "Two", "Three"])],
    "with the time": lambda model: model.invoke(f"Write. It is {datetime.now(UTC)}").text,
    "whole message": lambda model: model.invoke("Write"),
    "no cache": lambda model: model.model_copy(update={"cache": False}).invoke("Write").text,
    "an inner graph": lambda model: chain(("write", lambda _: {"text": model.invoke("Write").text})).invoke({}, APART),
}


@pytest.mark.parametrize("draft", WAYS_TO_DRAFT.values(), ids=WAYS_TO_DRAFT)
def test_the_draft_that_is_sent_is_the_one_that_was_read(world, draft):
    model = Wordy(said=[])
    thread, done = asking(world, lambda: {"question": "Send?", "draft": draft(model)})
    written = list(model.said)

    thread = say_yes(world, thread)

    assert (thread.status, statuses(thread), model.said) == ("finished", ["applied"], written)
    assert all(text in str(done) for text in written)


def test_an_async_nodes_drafts_are_replayed_too_and_their_tokens_counted_once(world):
    model, sent = Wordy(said=[]), []

    async def act(state):
        drafts = [each.text for each in await asyncio.gather(model.ainvoke("One"), model.ainvoke("Two"))]
        drafts.append("".join([chunk.text async for chunk in model.astream("Three")]))
        if interrupt({"drafts": drafts}):
            sent.extend(drafts)

    world.host("writer", chain(act))
    say_yes(world, world.start("writer"))
    assert (sorted(sent), len(sent)) == (sorted(model.said), 3)
    assert ModelUsage.objects.get(direction="input").tokens == 10


def test_a_changed_prompt_gets_a_new_draft_and_a_new_review(world):
    model, topics = Wordy(said=[]), ["Rent"]
    thread, done = asking(world, lambda: model.invoke(topics[0]).text)
    topics[0] = "Rates"
    assert (world.review(say_yes(world, thread)).title, done) == (model.said[1], [])
    assert (say_yes(world, thread).status, done) == ("finished", [model.said[1]])


def test_replies_are_erased_with_their_thread_and_never_reach_another(world):
    model = Wordy(said=[])
    thread, _ = asking(world, lambda: model.invoke("Write") and "Send?")
    world.start("asker")
    assert len(set(model.said)) == 2

    def kept():
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT count(*) FROM checkpoint_writes WHERE position(%s in blob) > 0", [model.said[0].encode()]
            )
            return cursor.fetchone()[0]

    assert kept() == 1
    wipe_threads([say_yes(world, thread)], now=timezone.now())
    assert kept() == 0


def cached(node, cache):
    return (
        StateGraph(Notes).add_node("ask", node, cache_policy=CachePolicy()).add_edge(START, "ask").compile(cache=cache)
    )


@pytest.mark.parametrize(
    "build",
    [cached, lambda node, cache: chain(("inner", cached(node, cache))), lambda node, cache: cached(chain(node), cache)],
    ids=["the node", "in a subgraph", "around a subgraph"],
)
def test_a_node_cache_never_replays_an_answer(world, build):
    def ask(state):
        return {"log": [interrupt("Pay?")]}

    world.host("cached", build(ask, InMemoryCache()))
    assert say_yes(world, world.start("cached")).status == "finished"
    assert world.start("cached").status == "waiting"


def test_a_shared_cache_that_holds_an_answer_is_not_believed_and_any_other_entry_is(world):
    graph = cached(lambda _: {"log": [interrupt("Pay?")]}, InMemoryCache())
    elsewhere, config = graph.copy({"checkpointer": InMemorySaver()}), {"configurable": {"thread_id": "1"}}
    elsewhere.invoke({"log": []}, config)
    elsewhere.invoke(Command(resume="yes"), config)
    world.host("cached", graph)
    assert world.start("cached").status == "waiting"

    runs = []
    world.host("plain", cached(lambda _: runs.append(1) or {"text": "once"}, InMemoryCache()))
    assert ([world.start("plain").values["text"] for _ in range(2)], runs) == (["once", "once"], [1])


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
