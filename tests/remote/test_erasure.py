"""Erasing a thread whose checkpoints are on an Agent Server."""

from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from reviews.connections import poll
from reviews.erasure.retention import apply_retention
from reviews.models import Receipt, Review, Thread

from ..audits import faults
from ..erasure.test_erasure import tables_holding
from ..erasure.test_erasure_plan import PAGE, command
from .dev_server import wait_until
from .proxy import _Relay

pytestmark = pytest.mark.xdist_group("remote")

ID = "K-100001"


@pytest.fixture
def ended(world, proxied, server, monkeypatch):
    """A finished thread of the customer's."""
    monkeypatch.setattr(_Relay, "do_DELETE", _Relay.relay, raising=False)
    server.has_deleted = True
    thread = world.start("payment", {"case": "AdaMarsh"}, subject=ID, run=False)
    proxied.work(thread)
    proxied.answer(thread, "yes")
    proxied.work(thread)
    return thread


def on_server(server):
    return {row["thread_id"] for row in server.call("POST", "/threads/search", {"limit": 100})}


def test_erasure_deletes_the_thread_on_its_server_and_only_a_new_one_under_its_id_is_taken_in(
    world, proxied, proxy, server, ended
):
    other = server.begin("payment", {"case": "other"})
    assert proxy.url in command(ID, "--dry-run")[1]
    assert on_server(server) == {ended.graph_thread_id, other}
    assert command(ID)[0]
    assert on_server(server) == {other}
    server.rest()
    proxied.poll(audit=True)
    assert (Thread.objects.count(), tables_holding("AdaMarsh")) == (2, [])

    server.call("POST", "/threads", {"thread_id": ended.graph_thread_id})
    assert server.call("POST", f"/threads/{ended.graph_thread_id}/history", {}) == []
    server.send(ended.graph_thread_id, "payment", input={"case": "afresh"})
    server.rest()
    proxied.poll()
    assert (Review.objects.filter(status="open").count(), tables_holding("AdaMarsh")) == (2, [])


def test_a_thread_that_cannot_be_deleted_is_reported_stays_erased_and_is_tried_again(
    world, proxied, proxy, server, ended
):
    command(ID, "--dry-run")
    for fault in (
        lambda request: 503,
        lambda request: 404,  # A gateway whose server has stopped.
        lambda request: 404 if request.method == "DELETE" else None,  # A key that may read, and not delete.
    ):
        proxy.fault = fault
        done, said = command(ID)
        assert (done, ended.graph_thread_id in said, proxy.url in said) == (False, True, True)
    assert ended.graph_thread_id in world.browser(world.admin).get(PAGE).text

    proxy.mend()
    proxied.poll(audit=True)
    assert (Thread.objects.count(), tables_holding("AdaMarsh")) == (1, [])
    assert command(ID)[0]
    assert on_server(server) == set()
    assert ended.graph_thread_id not in world.browser(world.admin).get(PAGE).text


def test_what_was_added_on_the_server_after_the_dry_run_is_deleted_only_when_an_admin_says(
    world, proxied, proxy, server, ended
):
    command(ID, "--dry-run")
    server.send(ended.graph_thread_id, "payment", input={"note": "again"})
    server.rest()
    assert not command(ID)[0]
    proxied.poll(audit=True)
    assert (Review.objects.filter(status="open").count(), tables_holding("AdaMarsh")) == (0, [])

    apply_retention(now=timezone.now())
    browser = world.browser(world.admin)
    assert (on_server(server), "has been used" in browser.get(PAGE).text) == ({ended.graph_thread_id}, True)
    browser.post(PAGE, {"intent": "delete_anyway", "thread": ended.pk})
    assert on_server(server) == set()


def test_a_poll_that_listed_the_thread_before_its_deletion_does_not_bring_it_back(
    world, proxied, server, ended, monkeypatch
):
    notice_all = poll._notice_all

    def erase_apart():
        try:
            return command(ID)[0]
        finally:
            connection.close()

    def erase_meanwhile(remote, rows, now):
        listed = [replace(row, status="interrupted") for row in rows]
        if listed and not erasures:
            erasures.append(pool.submit(erase_apart))
            wait_until(lambda: not on_server(server), "the deletion")
            wait(erasures, timeout=0.5)
        return notice_all(remote, listed, now)

    erasures = []
    command(ID, "--dry-run")
    monkeypatch.setattr(poll, "_notice_all", erase_meanwhile)
    with ThreadPoolExecutor(1) as pool:
        poll.poll(server_id=proxied.id)
    proxied.work()
    assert (erasures[0].result(), Thread.objects.count(), tables_holding("AdaMarsh")) == (True, 1, [])


def test_an_admin_can_try_again_or_stop_trying(world, proxy, server, ended):
    command(ID, "--dry-run")
    proxy.fault = lambda request: 503
    command(ID)
    browser = world.browser(world.admin)
    assert "could not be deleted" in browser.post(PAGE, {"intent": "retry"}, follow=True).text
    browser.post(PAGE, {"intent": "stop_trying", "thread": ended.pk})
    proxy.mend()
    assert (command(ID)[0], on_server(server), faults()) == (True, {ended.graph_thread_id}, [])
    assert Receipt.objects.latest("sequence").summary.startswith("Stopped trying")


def test_retention_deletes_it_when_it_expires_and_tries_again_by_itself(proxy, server, ended):
    apply_retention(now=timezone.now() + timedelta(days=100))
    later = timezone.now() + timedelta(days=3000)
    proxy.fault = lambda request: 503
    apply_retention(now=later)
    assert on_server(server) == {ended.graph_thread_id}
    proxy.mend()
    apply_retention(now=later)
    assert on_server(server) == set()
