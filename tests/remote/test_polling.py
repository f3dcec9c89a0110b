"""Noticing what the server's other clients do, and what an outage does to polling."""

from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from reviews.models import Review, Thread
from reviews.runtime.remote import server as server_runtime

pytestmark = pytest.mark.xdist_group("remote")

UNTELLING = {"status": "idle", "hides_breakpoints": True}


def test_a_thread_started_by_another_client_is_reviewed_and_resumed(world, remote, server):
    remote.poll()
    paused, stopped = server.begin("payment", {"case": "theirs"}), server.begin("stop_before", {"log": []})
    server.call("POST", "/threads", {"metadata": {"graph_id": "payment"}})
    server.rest()
    remote.poll()

    threads = {thread.graph_thread_id: thread for thread in Thread.objects.all()}
    assert threads.keys() == {paused, stopped}
    remote.answer(threads[paused], "yes")
    world.decide(world.review(threads[stopped]), "approve", deliver=False)
    remote.work(*threads.values())
    assert server.effects("theirs") == ["paid yes"]
    assert threads[stopped].values["log"] == ["composed", "sent: Dear customer"]


def test_every_page_of_threads_and_graphs_is_read_and_each_pause_reviewed_once(remote, server, monkeypatch):
    monkeypatch.setattr(server_runtime, "PAGE", 3)
    remote.poll()
    begun = [server.begin("question", {"log": []}) for _ in range(11)]
    server.rest()

    for audit in (False, True):
        health = remote.poll(audit=audit)
        assert sorted(Review.objects.values_list("pause__thread__graph_thread_id", flat=True)) == sorted(begun)
    assert sorted(health.agents.filter(is_available=True).values_list("name", flat=True)) == server.graphs


def test_a_poll_reads_no_thread_that_has_not_changed(proxied, proxy):
    proxied.start("payment", "quiet")
    proxied.poll()
    proxy.seen.clear()
    proxied.poll()
    assert [request.path for request in proxy.seen] == ["/threads/search"]


def test_a_poll_fetches_no_threads_state(proxy, server):
    server.begin("stop_before", {"log": ["A customer’s whole history"]})
    server.rest()
    rows = list(server_runtime.AgentServer(proxy.url, "").changed_since(None))

    assert [(row.status, row.hides_breakpoints) for row in rows] == [("interrupted", False)]
    assert b"whole history" not in b"".join(proxy.replies)


def test_a_server_that_refuses_select_is_asked_without_it_from_then_on(proxied, proxy, server, monkeypatch):
    monkeypatch.setattr(server_runtime, "_refuse_select", set())
    proxy.fault = lambda request: 422 if b'"select"' in request.body else None  # As Aegra does.
    server.begin("question", {"log": []})
    server.rest()
    proxy.seen.clear()

    assert proxied.poll().failures == 0
    assert Review.objects.count() == 1
    assert sum(b'"select"' in request.body for request in proxy.seen) == 1


def test_a_delivery_waits_as_long_as_the_server_asks_and_then_happens_once(proxied, proxy, server):
    (thread,) = proxied.start("payment", "throttled")
    proxied.answer(thread, "yes")
    proxy.retry_after = "120"
    proxy.fault = lambda request: 429 if request.starts_a_run else None
    proxied.work(thread)
    assert timedelta(seconds=100) < thread.retry_at - timezone.now() <= timedelta(seconds=120)

    proxy.mend()
    proxied.work(thread)
    assert (thread.status, server.effects("throttled")) == ("finished", ["paid yes"])


def test_a_pause_answered_or_deleted_elsewhere_withdraws_its_review(world, remote, server):
    answered, deleted, raced, untouched = threads = remote.start("payment", "answered", "deleted", "raced", "left")
    remote.poll()
    reviews = [world.review(thread) for thread in (answered, deleted, untouched)]
    for thread in (answered, raced):
        server.send(thread.graph_thread_id, "payment", command={"resume": "theirs"})
    server.call("DELETE", f"/threads/{deleted.graph_thread_id}")
    server.rest()
    remote.answer(raced, "ours")
    remote.work()
    remote.poll(audit=True)
    remote.work(*threads, *reviews)

    assert [review.status for review in reviews] == ["withdrawn", "withdrawn", "open"]
    assert [thread.status for thread in threads] == ["finished", "cancelled", "finished", "waiting"]
    assert (raced.pauses.get().status, server.effects("raced")) == ("superseded", ["paid theirs"])


def test_a_pause_whose_node_raised_on_another_clients_answer_needs_attention(world, remote, server):
    (thread,) = remote.start("payment", "spoilt")
    server.send(thread.graph_thread_id, "payment", command={"resume": "nonsense"})
    server.rest()
    remote.poll()

    thread.refresh_from_db()
    assert thread.status == "failed"
    assert "the ledger is closed" in thread.cause


@pytest.mark.parametrize("like_aegra", [False, True])
def test_a_thread_that_cannot_be_read_holds_up_no_other(proxied, proxy, server, monkeypatch, like_aegra):
    good, bad = (server.begin("question", {"log": []}) for _ in range(2))
    server.rest()
    if like_aegra:  # Its rows do not say which threads are paused, so the poll itself has to read them.
        read_row = server_runtime._row
        monkeypatch.setattr(server_runtime, "_row", lambda row: replace(read_row(row), **UNTELLING))
    proxy.fault = lambda request: 500 if bad in request.path else None

    assert proxied.poll().failures == 0
    assert Review.objects.get().pause.thread.graph_thread_id == good
    assert "answered 500" in Thread.objects.get(graph_thread_id=bad).cause


def test_polling_backs_off_in_an_outage_shows_it_and_recovers(world, proxied, proxy, server):
    (thread,) = proxied.start("payment", "patient")
    manager = world.browser(world.manager)
    proxy.fault = lambda request: 503
    waits = []
    for _ in range(7):
        began = timezone.now()
        waits.append((proxied.poll().poll_at - began) // timedelta(seconds=1))
    assert waits == [2, 4, 8, 16, 32, 60, 60]
    assert f"{proxy.url} answered 503" in manager.get("/attention/").text
    assert "Failing, 7 tries so far" in world.browser(world.admin).get("/admin/reviews/server/").text

    proxy.mend()
    assert proxied.poll().failures == 0
    assert "answered 503" not in manager.get("/attention/").text
    assert world.review(thread).status == "open"


def test_a_404_from_a_gateway_or_for_a_missing_graph_is_not_taken_for_a_deletion(proxied, proxy, server):
    (thread,) = proxied.start("payment", "kept")
    proxied.answer(thread, "yes")
    proxy.fault = lambda request: 404
    proxied.work(thread)
    assert (thread.status, thread.trouble) == ("waiting", "retrying")
    proxy.fault = lambda request: 404 if request.starts_a_run else None
    proxied.work(thread)
    assert "cannot find its graph" in thread.cause

    proxy.mend()
    proxied.work(thread)
    assert (thread.status, server.effects("kept")) == ("finished", ["paid yes"])
