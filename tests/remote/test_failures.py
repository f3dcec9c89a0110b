"""A remote node that raises, and each thing that a manager can do about it."""

import pytest
from django.utils import timezone

from reviews.threads.attempts import MAX_ATTEMPTS
from reviews.threads.intervene import intervene
from reviews.threads.queries.attention import Remedy, remedies

from .dev_server import wait_until

pytestmark = pytest.mark.xdist_group("remote")

OFFERED = [Remedy.RETRY, Remedy.ASK_AGAIN, Remedy.CANCEL]


def apply(world, thread, remedy):
    intervene(thread_id=thread.pk, remedy=remedy, by=world.manager, now=timezone.now())


def test_a_node_that_raises_on_its_answer_is_retried_asked_again_or_cancelled(world, remote, server):
    cases = ("retried", "asked", "cancelled")
    retried, asked, cancelled = threads = remote.start("payment", *cases)
    (server.files / "retried.broken").touch()
    for thread, answer in zip(threads, ("yes", "nonsense", "nonsense"), strict=True):
        remote.answer(thread, answer)
    remote.work()
    remote.poll(audit=True)
    remote.work(*threads)
    for thread in threads:
        assert (thread.status, thread.pauses.get().status, thread.trouble) == ("failed", "failed", "may_have_acted")
        assert set(remedies(thread)) == {*OFFERED, Remedy.GO_ON_WITHOUT}
        assert "the ledger is closed" in thread.cause

    (server.files / "retried.broken").unlink()
    for thread, remedy in zip(threads, OFFERED, strict=True):
        apply(world, thread, remedy)
    remote.work()
    assert world.review(asked).replaces is not None
    remote.answer(asked, "on second thoughts")
    remote.work(*threads)

    assert [thread.status for thread in threads] == ["finished", "finished", "cancelled"]
    assert [server.effects(case) for case in cases] == [["paid yes"], ["paid on second thoughts"], []]
    assert (retried.pauses.get().status, server.answers(cancelled)) == ("applied", 1)


def test_asking_again_outlasts_a_lost_reply(world, proxied, proxy):
    (thread,) = proxied.start("payment", "asked")
    proxied.answer(thread, "nonsense")
    proxied.work()
    apply(world, thread, Remedy.ASK_AGAIN)

    proxy.fault = lambda request: "lose reply" if request.method == "POST" and request.path.endswith("/state") else None
    proxied.work()
    proxy.mend()
    proxied.work(thread)

    assert (thread.status, thread.cause) == ("waiting", "")
    assert world.review(thread).replaces is not None


def test_a_later_node_that_raises_is_retried_without_asking_again(world, remote, server):
    (thread,) = remote.start("payment", "later")
    (server.files / "later.declined").touch()
    remote.answer(thread, "yes")
    remote.work(thread)
    assert (thread.status, thread.pauses.get().status) == ("failed", "applied")
    assert "“pay” raised" in thread.cause

    (server.files / "later.declined").unlink()
    apply(world, thread, Remedy.RETRY)
    remote.work(thread)
    assert (thread.status, thread.pauses.count(), server.effects("later")) == ("finished", 1, ["paid yes"])


def test_a_run_cancelled_on_the_server_goes_on_only_once_a_manager_says_so(world, proxied, proxy, server):
    (thread,) = proxied.start("payment", "cut")
    (server.files / "cut.held").touch()
    proxy.fault = lambda request: "lose reply" if request.starts_a_run and not request.is_a_check else None
    proxied.answer(thread, "yes")
    proxied.work()
    proxy.mend()
    wait_until((server.files / "cut.holding").exists, "the resumed run to be under way")
    run_id = server.runs(thread)[0]["run_id"]
    server.call("POST", f"/threads/{thread.graph_thread_id}/runs/{run_id}/cancel?wait=1")
    server.rest()
    (server.files / "cut.held").unlink()
    proxied.work(thread)

    # Nobody decided that it should stop there, so a person must say whether it goes on.
    assert (server.effects("cut"), thread.trouble) == ([], "may_have_acted")
    apply(world, thread, Remedy.RETRY)
    proxied.work()
    assert server.effects("cut") == ["paid yes"]


def test_a_thread_that_alone_gets_errors_backs_off_and_fails_but_an_outage_costs_nothing(proxied, proxy):
    (thread,) = proxied.start("payment", "cursed")
    proxied.answer(thread, "yes")

    def waits():
        for _ in range(MAX_ATTEMPTS):
            proxied.work(thread)
            yield thread.retry_at and round((thread.retry_at - thread.updated_at).total_seconds())

    proxy.fault = lambda request: 503
    assert list(waits()) == [5] * MAX_ATTEMPTS
    proxy.fault = lambda request: 500 if thread.graph_thread_id in request.path else None
    assert list(waits()) == [5, 10, 20, 40, 80, None]
    assert (thread.trouble, "answered 500" in thread.cause) == ("gave_up", True)
