"""The `store`, `checkpointer` and `encryption` of a `langgraph.json`."""

from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from reviews.domain.errors import Invalid
from reviews.erasure.retention import apply_retention
from reviews.runtime.checkpoints.erasing import count_checkpoints
from reviews.runtime.configfiles import read_project

MEMORY = """
from langgraph.graph import START, StateGraph

def embed(texts):
    return [[text.count("dog") + 0.1, text.count("tea") + 0.1] for text in texts]

def only(state, *, store):
    for key, value in state.get("put", {}).items():
        store.put(("notes", "ann"), key, value)
    found = store.search(("notes",), **state.get("search", {}))
    return {"found": [item.key for item in found], "spaces": store.list_namespaces(suffix=("ann",))}

graph = StateGraph(dict).add_node("only", only).add_edge(START, "only").compile()
"""
NOTES = {"pet": {"text": "a dog", "kind": "x"}, "drink": {"text": "tea", "kind": "y"}, "both": {"text": "tea tea dog"}}
INDEX = {"index": {"embed": "./main.py:embed", "dims": 2, "fields": ["text"]}}


def found(world, agent="agent", **given):
    thread = world.start(agent, given)
    assert thread.status == "finished", thread.cause
    return thread.values["found"]


def test_a_search_ranks_by_meaning_and_keeps_its_filter(world, host, project):
    host(project(MEMORY, store=INDEX))
    assert found(world, put=NOTES, search={"query": "dog"}) == ["pet", "both", "drink"]
    assert found(world, search={"query": "tea", "limit": 1, "offset": 1}) == ["both"]
    assert found(world, search={"query": "tea", "filter": {"kind": "x"}}) == ["pet"]
    assert found(world, put={"pet": {"text": "tea " * 9}}, search={"query": "dog", "limit": 1}) == ["both"]


def test_items_from_before_the_index_are_found_by_meaning(world, host, project):
    folder = project(MEMORY)
    host(folder)
    found(world, put=NOTES)
    host(project(MEMORY, store=INDEX) / "langgraph.json")
    assert found(world, search={"query": "dog"}) == ["pet", "both", "drink"]


def test_each_project_has_its_own_part_of_the_store(world, host, project):
    host(project(MEMORY), project(MEMORY, name="other"))
    assert world.start("agent", {"put": NOTES}).values["spaces"] == [["notes", "ann"]]
    assert world.start("other", {}).values == {"found": [], "spaces": []}


def test_items_and_checkpoints_expire_as_the_project_says(world, host, project):
    host(project(MEMORY, store={"ttl": {"default_ttl": 5}}, checkpointer={"ttl": {"default_ttl": 60}}))
    thread = world.start("agent", {"put": NOTES})
    with connection.cursor() as cursor:
        cursor.execute("UPDATE store SET expires_at = expires_at - interval '6 minutes' WHERE key = 'pet'")
    assert sorted(found(world)) == ["both", "drink"]

    for minutes, is_pruned in ((59, False), (61, True)):
        apply_retention(now=timezone.now() + timedelta(minutes=minutes))
        assert bool(world.work(thread).pruned_at) == is_pruned
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM store")
        assert cursor.fetchone() == (2,)


def test_keep_latest_leaves_a_thread_that_can_go_on(world, host, project):
    host(project(MEMORY, checkpointer={"ttl": {"default_ttl": 1, "strategy": "keep_latest"}}))
    thread = world.start("agent", {"put": NOTES})
    apply_retention(now=timezone.now() + timedelta(minutes=2))
    assert count_checkpoints([thread.graph_thread_id]) == {thread.graph_thread_id: 1}

    assert world.api(world.service).post(f"threads/{thread.pk}/input/", {"input": {}}).status_code == 202
    assert (world.work(thread).status, len(world.work(thread).values["found"])) == ("finished", 3)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"encryption": {"path": "./keys.py:encryption"}}, "cannot honour “encryption”"),
        ({"checkpointer": {"path": "./saver.py:make"}}, "cannot use “checkpointer.path”"),
        ({"store": {"index": {"embed": "./main.py:embed"}}}, "“store.index.dims” is missing"),
        ({"store": "postgres"}, "“store” must be an object"),
        ({"checkpointer": {"ttl": {"strategy": "archive"}}}, "“checkpointer.ttl.strategy” is wrong"),
    ],
)
def test_what_cannot_be_honoured_is_refused(project, config, cause):
    with pytest.raises(Invalid, match=cause):
        read_project(project("", **config))


def test_keys_that_are_not_used_are_listed(project):
    folder = project("", auth={"path": "./auth.py:auth"}, http={}, store={"ttl": {"sweep_interval_minutes": 5}})
    assert read_project(folder).unused_keys == ("auth", "http", "store.ttl.sweep_interval_minutes")


def test_an_agent_that_moves_to_another_project_keeps_its_memory_and_shares_no_more(world, host, project):
    def holding(*names):
        return dict.fromkeys(names, "./main.py:graph")

    host(project(MEMORY, graphs=holding("agent", "mover"), store=INDEX))
    found(world, put={"pet": NOTES["pet"]})
    host(project(MEMORY, store=INDEX), project(MEMORY, name="other", graphs=holding("mover", "new"), store=INDEX))

    assert found(world, put={"drink": NOTES["drink"]}, search={"query": "dog"}) == ["pet", "drink"]
    assert found(world, "mover", put={"both": NOTES["both"]}, search={"query": "dog"}) == ["pet", "both"]
    assert sorted(found(world, "new")) == ["both", "pet"]
    assert sorted(found(world)) == ["drink", "pet"]


def test_renaming_a_project_copies_nothing(world, host, project):
    host(project(MEMORY))
    found(world, put=NOTES)
    host(project(MEMORY, name="renamed", graphs={"agent": "./main.py:graph"}))

    assert sorted(found(world)) == ["both", "drink", "pet"]
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM store")
        assert cursor.fetchone() == (3,)
