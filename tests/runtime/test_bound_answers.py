"""An answer reaches its node only if the node, run again, asks what the reviewer was shown."""

import asyncio
import time
from datetime import UTC, datetime, timedelta
from uuid import UUID, uuid4

import pytest
from django.db import connection
from langgraph.cache.memory import InMemoryCache
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import CachePolicy, Command, interrupt

from reviews.models import ModelUsage
from reviews.threads.deliver import MAX_CHANGES
from reviews.threads.queries.attention import Remedy
from tests.graphs.branches import beside
from tests.graphs.callers import APART, Wordy
from tests.graphs.outside import Notes, chain

from ..audits import erase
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
    page = page.partition("this has changed")[2]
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
    erase(say_yes(world, thread))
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
