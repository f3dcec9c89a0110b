"""Projects in real runners, with this process as their worker."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from django.db import connection
from django.utils import timezone

from reviews.connections.register import register_hosted
from reviews.models import Thread
from reviews.runtime import catalog
from reviews.runtime.hosted import fleet
from reviews.threads.advance import advance

UNRULY = Path(__file__).parents[1] / "graphs/unruly.json"


@pytest.fixture
def host(world, settings):
    """`host(path, ...)` registers these projects, and returns the first one's pool."""

    def register(*configs):
        settings.MEREHAVEN_CONFIG = [str(config) for config in configs]
        register_hosted(now=timezone.now())
        return fleet.pool_for(catalog.configured()[0])

    yield register
    fleet.close()


@pytest.fixture
def unruly(host):
    return host(UNRULY)


@pytest.fixture
def project(tmp_path):
    """`project(code, ...)` writes a project whose graph `agent` is `graph` in that code. Keywords go in its config."""

    def write(code, *, name="agent", files=None, **config):
        folder = tmp_path / name
        document = {"dependencies": ["."], "graphs": {name: "./main.py:graph"}} | config
        for path, text in {"main.py": code, "langgraph.json": json.dumps(document), **(files or {})}.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
        return folder

    return write


@pytest.fixture
def meanwhile(world):
    """`meanwhile(thread)` works on a thread in the background. Its future gives the thread as it then stands."""

    def work(thread):
        try:
            advance(thread_id=thread.pk)
            return Thread.objects.get(pk=thread.pk)
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        yield lambda thread: pool.submit(work, thread)
