"""One Agent Server for the whole folder, emptied after each test."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.utils import timezone

from reviews.connections.connect import connect
from reviews.connections.poll import poll
from reviews.models import Server, Thread
from reviews.threads.advance import advance
from tests.world import OPERATOR

from .dev_server import PROGRAM, DevServer
from .proxy import Proxy


@pytest.fixture(scope="session")
def running_server(tmp_path_factory):
    if not PROGRAM.is_file():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"There is no {PROGRAM}. Install requirements-agent-server.txt there, or set AGENT_SERVER_BIN.")
    with DevServer(tmp_path_factory.mktemp("agent-server")).running() as server:
        yield server


@pytest.fixture
def server(running_server):
    yield running_server
    if running_server.process.poll() is not None:
        running_server.start()
    running_server.forget_threads()


@pytest.fixture
def proxy(server):
    with Proxy(server.http) as proxy:
        yield proxy
        proxy.shutdown()


@pytest.fixture
def remote(world, server):
    return Connection(world, server.url)


@pytest.fixture
def proxied(world, proxy):
    return Connection(world, proxy.url)


class Connection:
    """The scheduler and the workers of one connected server. Threads run side by side, as each run takes a tick."""

    def __init__(self, world, url, api_key_variable=""):
        self.world = world
        self.id = connect(url=url, api_key_variable=api_key_variable, by=OPERATOR, now=timezone.now())[0].pk

    def poll(self, *, audit=False):
        if audit:
            Server.objects.update(audited_at=None)
        poll(server_id=self.id)
        self.work()
        return Server.objects.get(pk=self.id)

    def work(self, *threads):
        """Run all that has work, as if any wait before a retry were over, and reload the given threads."""
        Thread.objects.update(retry_at=None)
        with ThreadPoolExecutor(10) as workers:
            list(workers.map(_advance, Thread.objects.exclude(wake_at=None).values_list("pk", flat=True)))
        for thread in threads:
            thread.refresh_from_db()

    def work_apart(self):
        """`work`, for a thread of execution that must give its database connection back."""
        try:
            self.work()
        finally:
            connection.close()

    def start(self, graph, *cases):
        threads = [self.world.start(graph, {"case": case}, run=False) for case in cases]
        self.work(*threads)
        return threads

    def answer(self, thread, message):
        self.world.decide(self.world.review(thread), "respond", message=message, deliver=False)


def _advance(thread_id):
    try:
        advance(thread_id=thread_id)
    finally:
        connection.close()
