"""A real Merehaven for each test process, and a reviewer who works it over the API. `make test-client` runs these."""

import asyncio
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from uuid import uuid4

import httpx
import psycopg
import pytest
from langgraph.checkpoint.memory import InMemorySaver

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT))  # Last, so that `agents` is OpenAI's package and not the sandbox.

from merehaven_client import Client  # noqa: E402
from merehaven_client.langgraph import AsyncReviewedGraph, ReviewedGraph  # noqa: E402

from benchmarks.stack import Stack, eventually  # noqa: E402

GRACE_SECONDS = 4
_SET_UP = """
import json
from benchmarks.speed.staff import take_on
print(json.dumps(take_on("1")))
"""


@pytest.fixture(scope="session")
def stack():
    program = (ROOT / ".venv/bin/python", ROOT / "manage.py")
    env = {"MEREHAVEN_REQUEST_GRACE_SECONDS": str(GRACE_SECONDS)}
    with Stack("--config", ROOT / "tests/graphs/langgraph.json", env=env, program=program) as started:
        started.start()
        started.staff = json.loads(started.command("shell", "--no-imports", "-c", _SET_UP).splitlines()[-1])
        yield started


class Desk:
    """A manager at work on one test's agent."""

    def __init__(self, stack):
        self.agent = f"agent-{uuid4().hex[:8]}"
        self.database = stack.staff["database"]
        token = stack.staff["tokens"]["manager"]
        self.http = httpx.Client(base_url=f"{stack.url}/api/v1/", headers={"Authorization": f"Bearer {token}"})
        cookie = stack.staff["cookies"]["manager"]
        self.browser = httpx.Client(base_url=stack.url, headers={"Cookie": f"{cookie}; csrftoken={'a' * 32}"})

    def open_reviews(self):
        found = self.http.get("reviews/", params={"status": "open", "agent": self.agent}).json()
        return found.get("results", [])

    def next_review(self):
        return eventually(self.open_reviews, seconds=60)[0]

    def decide(self, kind, review=None, **fields):
        review = review or self.next_review()
        claim = self.http.post(f"reviews/{review['id']}/claim/", json={}).raise_for_status().json()["claim"]["token"]
        checklist = {check["id"]: "yes" for check in review["checklist"]}
        body = {"claim": claim, "type": kind, "checklist": checklist}
        body |= {"message": "I checked."} if kind in ("edit", "reject") else {}
        reply = self.http.post(f"reviews/{review['id']}/decision/", json=body | fields)
        assert reply.status_code == 201, reply.text
        return review

    def query(self, sql, *parameters):
        with psycopg.connect(self.database) as connection:
            return connection.execute(sql, parameters).fetchall()

    def threads(self):
        """The status and the trouble of each request's thread, oldest first."""
        sql = """SELECT status, trouble FROM reviews_thread t JOIN reviews_agent a ON a.id = agent_id
                 WHERE a.name = %s ORDER BY created_at"""
        return self.query(sql, self.agent)

    def until(self, *threads):
        eventually(lambda: self.threads() == list(threads) or print(self.threads()), seconds=30)

    def reports(self):
        """Each effect as "effect" and each outcome as its status, in order. None may have raised an alarm."""
        alarms = "SELECT text FROM reviews_alarm JOIN reviews_agent a ON a.id = agent_id WHERE a.name = %s"
        assert self.query(alarms, self.agent) == []
        sql = """SELECT kind, result FROM reviews_receipt JOIN reviews_agent a ON a.id = agent_id
                 WHERE a.name = %s AND kind IN ('effect', 'outcome') ORDER BY sequence"""
        return [result or kind for kind, result in self.query(sql, self.agent)]

    def intervene(self, review, remedy):
        thread = self.http.get(f"reviews/{review['id']}/").json()["thread"]
        form = {"remedy": remedy, "csrfmiddlewaretoken": "a" * 32}
        assert self.browser.post(f"/threads/{thread}/intervene/", data=form).status_code == 302


@pytest.fixture
def desk(stack, monkeypatch):
    monkeypatch.setenv("MEREHAVEN_URL", stack.url)
    monkeypatch.setenv("MEREHAVEN_TOKEN", stack.staff["tokens"]["service"])
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    made = Desk(stack)
    with made.http, made.browser:
        yield made


@pytest.fixture
def client(desk):
    with Client() as made:
        yield made


@pytest.fixture
def meanwhile():
    """`meanwhile(call)` runs it on another thread, and gives its future."""
    pool = ThreadPoolExecutor()
    yield pool.submit
    pool.shutdown(wait=False)


@pytest.fixture
def checkpoints_url(desk):
    """An empty PostgreSQL database, as an agent's own service would have."""
    name = desk.agent.replace("-", "_")
    with psycopg.connect(desk.database, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return psycopg.conninfo.make_conninfo(desk.database, dbname=name)


class Service:
    """One thread of a graph, behind either wrapper."""

    def __init__(self, agent, runner):
        self.agent = agent
        self.runner = runner
        self.config = {"configurable": {"thread_id": "t"}}

    def host(self, builder, compiled=None, **options):
        self.bare = builder.compile(checkpointer=InMemorySaver(), **compiled or {})
        self.graph = (AsyncReviewedGraph if self.runner else ReviewedGraph)(self.bare, self.agent, **options)
        return self

    def call(self, name, *arguments, **options):
        if self.runner:
            return self.runner.run(getattr(self.graph, name.replace("invoke", "ainvoke"))(*arguments, **options))
        return getattr(self.graph, name)(*arguments, **options)

    def invoke(self, value=None, **options):
        return self.call("invoke", value or {"log": []}, self.config, **options)

    def resume(self):
        self.call("resume_decided")

    @property
    def values(self):
        return self.bare.get_state(self.config).values


@pytest.fixture
def sync_service(desk):
    return Service(desk.agent, None)


@pytest.fixture(params=["sync", "async"])
def service(desk, request):
    with asyncio.Runner() as runner:
        yield Service(desk.agent, runner if request.param == "async" else None)


class Examples:
    """The files of a page of the docs, saved with this test's agent in place of the page's."""

    def __init__(self, folder, agent):
        self.folder = folder
        self._agent = agent
        self.processes = []

    def save(self, page):
        text = re.sub('"(payments|assistant|helpdesk)"', f'"{self._agent}"', (ROOT / "docs" / page).read_text())
        for name, content in re.findall(r'^```\w+ title="(.+?)"\n(.*?)^```', text, re.M | re.S):
            (self.folder / name).write_text(content)

    def start(self, name, stdout=subprocess.PIPE, **env):
        options = {"stdin": subprocess.PIPE, "stdout": stdout, "text": True, "env": os.environ | env}
        self.processes.append(subprocess.Popen([sys.executable, name], cwd=self.folder, **options))
        return self.processes[-1]


@pytest.fixture
def examples(desk, tmp_path):
    made = Examples(tmp_path, desk.agent)
    yield made
    for process in made.processes:
        process.kill()
        process.wait()
