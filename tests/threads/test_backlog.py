"""How many threads run and wait, on the console and in the metrics."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from reviews.models import Lease, Precedence, Thread
from reviews.monitoring.queries.metrics import Metrics
from reviews.threads.queries.backlog import backlogs, busy_backlogs

from ..graphs.outside import asking


@pytest.fixture
def now(world):
    """The moment at which one thread runs, three wait, one is not yet due and one has no work."""
    agent = world.host("busy", asking("Go on?"), runs_at_once=1)
    now = timezone.now()
    for seconds, precedence in ((500, 1), (5, 0), (90, 2), (30, 2), (-3600, 1), (None, 2)):
        thread = world.start("busy", run=False)
        wake_at = None if seconds is None else now - timedelta(seconds=seconds)
        Thread.objects.filter(pk=thread.pk).update(wake_at=wake_at, precedence=precedence)
        if seconds == 500:
            Lease.objects.create(thread=thread, agent=agent, token=uuid4(), precedence=1, holder=1, host="a", pid=1)
    return now


def test_a_thread_waits_while_it_is_due_and_has_no_lease(world, now):
    world.host("question")
    found = {backlog.agent.name: backlog for backlog in backlogs(now)}
    busy = found["busy"]
    assert (busy.running, busy.limit, busy.waiting, busy.oldest_wait) == (1, 1, 3, timedelta(seconds=90))
    assert busy.waiting_by_precedence == {Precedence.DELIVERY: 1, Precedence.SINGLE: 0, Precedence.BATCH: 2}
    assert (found["question"].running, found["question"].waiting, found["question"].oldest_wait) == (0, 0, None)


def test_an_agent_is_stalled_once_work_has_waited_a_minute_with_nothing_running(world, now):
    world.host("question")
    (busy,) = busy_backlogs(now)
    assert (busy.summary, busy.is_stalled) == ("busy: 1 running, of at most 1; 3 waiting, for up to 90 s", False)
    Thread.objects.filter(lease__isnull=False).update(wake_at=None)
    Lease.objects.all().delete()
    assert busy_backlogs(now)[0].is_stalled
    assert not busy_backlogs(now - timedelta(seconds=31))[0].is_stalled
    assert "Stalled" in world.browser(world.manager).get("/console/").text


@pytest.mark.parametrize("path", ["/console/", "/console/agents/"])
def test_the_console_shows_it_to_the_agents_own_managers(world, now, path):
    page = world.browser(world.manager).get(path).text
    for words in ("1 running, of at most 1", "At its limit", "3 waiting", "1 decision · 2 batch rows"):
        assert words in page
    assert "3 waiting" not in world.browser(world.second_teams_manager).get(path).text


def test_the_metrics_have_it_by_agent(now):
    samples = [sample for metric in Metrics(now).collect() for sample in metric.samples]
    found = {sample.name: sample.value for sample in samples if sample.labels == {"agent": "busy"}}
    names = ("running", "running_limit", "waiting", "waiting_oldest_seconds")
    assert [found[f"merehaven_threads_{name}"] for name in names] == [1, 1, 3, 90]
