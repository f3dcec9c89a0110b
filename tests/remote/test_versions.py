"""Canaries whose candidate is an assistant on a real Agent Server."""

import pytest
from django.utils import timezone

from reviews.connections.versions import add_assistant, other_assistants
from reviews.domain.errors import Invalid
from reviews.models import Agent, CanaryThread, Thread

from ..canaries.conftest import Payables

pytestmark = pytest.mark.xdist_group("remote")


@pytest.fixture
def new_assistant(server):
    made = []

    def make(graph, **about):
        made.append(server.call("POST", "/assistants", {"graph_id": graph, "name": "Newer"} | about)["assistant_id"])
        return made[-1]

    yield make
    for assistant_id in made:
        server.http.delete(f"/assistants/{assistant_id}")


def as_version_2(world, name, assistant_id):
    agent = Agent.objects.get(name=name)
    add_assistant(agent_id=agent.pk, assistant_id=assistant_id, name="2", by=world.admin, now=timezone.now())
    return Payables(world, name)


def finish(remote, *threads):
    remote.work(*threads)
    for thread in threads:
        remote.answer(thread, "Yes")
    remote.work(*threads)


def test_each_thread_runs_and_resumes_on_its_own_assistant(world, remote, server, new_assistant):
    assistant_id = new_assistant("configured", config={"configurable": {"model": "newer"}})
    agent = as_version_2(world, "configured", assistant_id)
    agent.step(5)
    subjects = (agent.subject(50, 100), agent.subject(0, 5))
    old, new = (world.start("configured", subject=subject, run=False) for subject in subjects)
    finish(remote, old, new)
    assert [thread.values["log"][0] for thread in (old, new)] == [None, "newer"]
    assert list(CanaryThread.objects.values_list("overridden", flat=True)) == [False, False]

    server.begin(assistant_id, {"log": []})
    server.rest()
    remote.poll()
    assert Thread.objects.get(started_by=None).version == "2"
    assert CanaryThread.objects.count() == 2

    server.call("DELETE", f"/assistants/{assistant_id}")
    remote.poll(audit=True)
    assert world.start("configured", subject=subjects[1], run=False).version == "1"


def test_an_assistant_of_another_graph_keeps_its_threads_under_the_agent(world, remote, server, new_assistant):
    agent = as_version_2(world, "configured", new_assistant("branch", context={"name": "Leeds"}))
    agent.step(5, 25, 50, 100, None)
    thread = world.start("configured", run=False)
    remote.work(thread)
    remote.poll(audit=True)
    assert [each.agent.name for each in Thread.objects.all()] == ["configured"]
    finish(remote, thread)
    assert thread.values["log"] == ["Leeds"]


def test_an_admin_is_offered_only_assistants_that_are_no_version_yet(world, remote, new_assistant):
    assistant_id = new_assistant("configured")
    agent = Agent.objects.get(name="configured")
    assert [each.id for each in other_assistants(agent) if each.graph_id == "configured"] == [assistant_id]
    browser, url = world.browser(world.admin), f"{agent.releases_url}assistants/"
    assert "already has a version 1" in browser.post(url, {"assistant": assistant_id, "name": "1"}).text
    assert "Version 2 was added" in browser.post(url, {"assistant": assistant_id, "name": "2"}, follow=True).text
    with pytest.raises(Invalid, match="already a version"):
        add_assistant(agent_id=agent.pk, assistant_id=assistant_id, name="3", by=world.admin, now=timezone.now())
