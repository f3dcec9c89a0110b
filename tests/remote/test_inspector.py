"""Looking into a remote thread, and forking it."""

import pytest

from reviews.domain.steps import Gated
from reviews.models import Agent, Thread
from reviews.runtime.agents import runtime_for
from reviews.runtime.remote.thread import RemoteThread

pytestmark = pytest.mark.xdist_group("remote")


def test_the_inspector_shows_a_remote_threads_steps_or_why_it_cannot(world, proxied, proxy, server):
    (thread,) = proxied.start("payment", "seen")
    browser = world.browser(world.manager)
    page = browser.get(thread.get_absolute_url())
    assert page.context["current"] == ("ask",)
    assert [step.nodes for step, _ in page.context["steps"] if step.nodes] == [("prepare",)]
    assert "<svg" in page.text
    assert "as drafted" in page.text

    proxy.fault = lambda request: 503
    assert "answered 503" in browser.get(thread.get_absolute_url()).text
    proxy.mend()
    server.call("DELETE", f"/threads/{thread.graph_thread_id}")
    assert "no longer has it" in browser.get(thread.get_absolute_url()).text


def test_a_fork_runs_with_changed_state_gets_no_review_and_leaves_the_original(world, remote, server):
    Agent.objects.update(safe_to_replay=True)
    originals = [world.start("payment", {"case": "forked"}, run=False), world.start("stop_before", run=False)]
    remote.work()
    browser = world.browser(world.admin)
    before = [server.call("GET", f"/threads/{thread.graph_thread_id}/state") for thread in originals]
    changes = [{"args.case": "forked", "args.note": "double"}, {"args.text": "Hello", "args.log.0": "composed"}]
    for thread, state, fields in zip(originals, before, changes, strict=True):
        address = f"{thread.get_absolute_url()}checkpoints/{state['checkpoint']['checkpoint_id']}/fork/"
        assert browser.post(address, {"intent": "fork"} | fields).status_code == 302
    remote.work()
    remote.poll(audit=True)

    asking, stopped = forks = [Thread.objects.get(forked_from=thread) for thread in originals]
    assert [(fork.status, world.open_reviews(fork)) for fork in forks] == [("cancelled", [])] * 2
    assert asking.pauses.get().payload == "Pay double?"
    assert stopped.values["text"] == "Hello"
    assert "sent" not in str(stopped.values)
    assert [server.call("GET", f"/threads/{thread.graph_thread_id}/state") for thread in originals] == before


def test_a_trial_reaches_its_pause_opens_no_review_and_leaves_no_thread(world, remote, server, monkeypatch):
    state = RemoteThread.state

    def polled_meanwhile(thread):
        remote.poll(audit=True)
        tried.append(thread._session.id)
        return state(thread)

    remote.poll(audit=True)
    tried, before = [], Thread.objects.count()
    monkeypatch.setattr(RemoteThread, "state", polled_meanwhile)
    (interrupt,) = runtime_for(Agent.objects.get(name="payment")).trial({"case": "tried"}, Gated()).interrupts
    assert (interrupt.node, Thread.objects.count()) == ("ask", before)
    assert tried[0] not in [row["thread_id"] for row in server.call("POST", "/threads/search", {"limit": 1000})]
