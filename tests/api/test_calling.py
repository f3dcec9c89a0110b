"""What a calling application has: a reference, waiting, the event stream and cancelling."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from langchain_core.language_models import GenericFakeChatModel
from langgraph.types import interrupt

from reviews.connections.versions import mark_the_rest_unavailable
from reviews.models import Alarm, Receipt, Thread
from reviews.runtime import catalog
from reviews.threads import waiting

from ..graphs.outside import chain


@pytest.fixture
def api(world):
    return world.api(world.service)


def later(work):
    """Do the work on another thread, a moment from now."""

    def do():
        time.sleep(0.3)
        try:
            work()
        finally:
            connection.close()

    pool = ThreadPoolExecutor(1)
    pool.submit(do)
    return pool


def events_in(reply):
    blocks = b"".join(reply.streaming_content).decode().split("\n\n")
    fields = [dict(line.split(": ", 1) for line in block.splitlines()) for block in blocks if "event:" in block]
    return [(each.get("id"), each["event"], json.loads(each["data"])) for each in fields]


def test_a_reference_finds_only_the_callers_own_threads(world, api):
    world.host("question")
    body = {"agent": "question", "input": {}, "reference": "order 7"}
    ids = [api.post("threads/", body).json()["id"] for _ in range(2)]
    api.post("threads/", body | {"reference": "order 8"})
    world.api(world.second_service).post("threads/", body)

    found = api.get("threads/", reference="order 7").json()["results"]

    assert [(each["id"], each["reference"]) for each in found] == [(each, "order 7") for each in ids[::-1]]
    assert api.get("threads/").status_code == 400


def test_a_wait_ends_as_soon_as_the_thread_is_at_rest(world, api):
    thread = world.start("question", run=False)
    began = time.monotonic()
    with later(world.work):
        reply = api.get(f"threads/{thread.pk}/", wait=30)
    assert (reply.json()["status"], time.monotonic() - began < 5) == ("waiting", True)


def test_a_wait_after_a_decision_waits_for_its_delivery(world, api):
    thread = world.start("question")
    world.decide(world.review(thread), "respond", message="Leeds", deliver=False)
    with later(world.work):
        assert api.get(f"threads/{thread.pk}/", wait=30).json()["status"] == "finished"


def test_a_wait_ends_when_its_time_is_up(world, api):
    thread = world.start("question", run=False)
    began = time.monotonic()
    assert api.get(f"threads/{thread.pk}/", wait=0.3).json()["status"] == "queued"
    assert 0.3 <= time.monotonic() - began < 3


@pytest.mark.parametrize("seconds", ["-1", "301", "soon", "nan"])
def test_a_wrong_wait_is_refused(world, api, seconds):
    reply = api.get(f"threads/{world.start('question').pk}/", wait=seconds)
    assert (reply.status_code, "wait" in reply.json()["errors"]) == (400, True)


def test_too_many_waiters_are_told_to_come_back(world, api, monkeypatch):
    monkeypatch.setattr(waiting, "MOST_WAITING", 0)
    thread = world.start("question", run=False)
    replies = [api.get(f"threads/{thread.pk}/", wait=5), api.get(f"threads/{thread.pk}/events/")]
    assert [(reply.status_code, reply["Retry-After"]) for reply in replies] == [(429, "5")] * 2


def talker():
    def talk(state):
        return {"text": GenericFakeChatModel(messages=iter(["Hello there Ann"])).invoke("Hi").text}

    return chain(talk)


def test_the_stream_has_tokens_steps_and_changes_of_status(world, api):
    world.host("talker", talker())
    thread = world.start("talker", run=False)
    reply = api.get(f"threads/{thread.pk}/events/")
    with later(world.work):
        events = events_in(reply)

    assert reply["Content-Type"] == "text/event-stream"
    assert [data.get("text") or (data.get("node"), data["status"]) for _, _, data in events] == [
        (None, "queued"),
        (None, "running"),
        ("talk", "started"),
        *["Hello", " ", "there", " ", "Ann"],
        ("talk", "finished"),
        (None, "finished"),
    ]
    again = api.client.get(f"/api/v1/threads/{thread.pk}/events/", headers={"last-event-id": events[-3][0]})
    assert events_in(again) == events[-2:]


def test_a_late_listener_gets_the_latest_run_and_its_whole_text(world, api):
    world.host("talker", talker())
    events = events_in(api.get(f"threads/{world.start('talker').pk}/events/"))
    assert [data["text"] for _, kind, data in events if kind == "token"] == ["Hello there Ann"]
    assert events[-1][1:] == ("status", {"status": "finished"})


def test_cancelling_a_waiting_thread_withdraws_its_review_once(world, api):
    thread = world.start("question")
    replies = [api.post(f"threads/{thread.pk}/cancel/", {"message": "Order withdrawn"}) for _ in range(2)]

    assert [(reply.status_code, reply.json()["status"]) for reply in replies] == [(202, "cancelled")] * 2
    assert world.open_reviews(thread) == []
    assert Receipt.objects.get(kind="intervention").content["message"] == "Order withdrawn"


def test_a_cancelled_thread_never_starts_and_gets_no_decision(world, api):
    ran = []
    world.host("eager", chain(("act", lambda _: ran.append("began")), ("ask", lambda _: ran.append(interrupt("Go?")))))
    decided = world.start("eager")
    world.decide(world.review(decided), "respond", message="Go", deliver=False)
    for thread in (decided, world.start("eager", run=False)):
        api.post(f"threads/{thread.pk}/cancel/")
    world.work()
    assert (ran, set(Thread.objects.values_list("status", flat=True))) == (["began"], {"cancelled"})


def test_a_finished_thread_cannot_be_cancelled(world, api):
    world.host("talker", talker())
    reply = api.post(f"threads/{world.start('talker').pk}/cancel/")
    assert (reply.status_code, "has finished" in reply.json()["detail"]) == (409, True)


def test_cancelling_a_step_that_was_cut_short_raises_an_alarm_even_if_its_agent_has_gone(world, api):
    thread = world.start("question")
    Thread.objects.update(status="running", acting="recorded")
    mark_the_rest_unavailable([])
    assert api.post(f"threads/{thread.pk}/cancel/").json()["status"] == "cancelled"
    assert "may have acted" in Alarm.objects.get(thread=thread).text


def test_a_worker_can_cancel_a_thread_whose_agent_has_gone(world):
    thread = world.start("question")
    Thread.objects.update(cancelling="Its batch was cancelled.", wake_at=thread.created_at)
    del catalog._added["question"]
    mark_the_rest_unavailable([])
    assert (world.work(thread).status, world.open_reviews(thread)) == ("cancelled", [])
