"""A real LangGraph.js agent: on its own dev server, and through the documented HTTP calls."""

import os
import shutil
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from benchmarks.speed.client import free_port
from benchmarks.stack import Stack, eventually

from ..docs.test_examples import files_in
from ..remote.dev_server import OFFLINE

pytestmark = pytest.mark.xdist_group("javascript")

TESTS = Path(__file__).parents[1]
MODULES = TESTS.parent / ".venv/javascript/node_modules"
DECISIONS = {
    "approve": ({}, "Paid Acme 80"),
    "edit": ({"args": {"supplier": "Acme", "amount": 25}, "message": "Too much"}, "Paid Acme 25"),
    "reject": ({"message": "Not this one"}, "Not this one"),
}


@pytest.fixture(scope="module")
def stack():
    if not MODULES.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("These tests need npm, and `make test-tools`.")
    with Stack() as started:
        started.start().api("service", "service")
        started.api("manager", "manager")
        yield started


@pytest.fixture
def project(tmp_path, monkeypatch):
    shutil.copytree(TESTS / "javascript", tmp_path, dirs_exist_ok=True)
    (tmp_path / "node_modules").symlink_to(MODULES)
    monkeypatch.setenv("BOOK", str(tmp_path / "book"))
    return tmp_path


def decide(stack, agent, kind):
    manager = stack.api("manager")
    (review,) = eventually(lambda: manager.get(f"reviews/?status=open&agent={agent}").json().get("results"), seconds=90)
    assert review["action"] == {"name": "pay", "args": {"supplier": "Acme", "amount": 80}}
    manager.decide(review, kind, **DECISIONS[kind][0])
    return review


@contextmanager
def dev_server(project):
    port = free_port()
    command = [MODULES / ".bin/langgraphjs", "dev", "--host", "127.0.0.1", "--port", str(port), "--no-browser"]
    with (project / "log").open("w") as log:
        server = subprocess.Popen(
            command, cwd=project, env=os.environ | OFFLINE, stdout=log, stderr=log, process_group=0
        )

    def answers():
        assert server.poll() is None, (project / "log").read_text()
        with suppress(httpx.TransportError):
            return httpx.post(f"http://127.0.0.1:{port}/assistants/search", json={}, trust_env=False).json()

    try:
        eventually(answers, seconds=90)
        yield f"http://127.0.0.1:{port}"
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def test_an_agent_on_its_own_dev_server_is_approved_edited_and_rejected(stack, project):
    with dev_server(project) as url:
        stack.command("connect", url)
        for kind, (_, said) in DECISIONS.items():
            thread = stack.api("service").start("payer", {"messages": [{"role": "user", "content": "Pay Acme"}]})
            decide(stack, "payer", kind)
            assert said in stack.api("service").thread(thread, "finished")["values"]["messages"][-1]["content"]

    assert (project / "book").read_text() == "Acme 80\nAcme 25\n"


def test_the_documented_typescript_is_approved_edited_and_rejected(stack, project):
    for name, text in files_in("how-to/external/http.md").items():
        (project / name).write_text(text)
    env = os.environ | {"MEREHAVEN_URL": stack.url, "MEREHAVEN_TOKEN": stack.api("service").token}
    for kind, (_, said) in DECISIONS.items():
        command = ["node", "--import", "tsx", "resume.ts"]
        with subprocess.Popen(command, cwd=project, env=env, stdout=subprocess.PIPE, text=True) as script:
            try:
                review = decide(stack, "payments", kind)
                assert said in script.communicate(timeout=60)[0]
            finally:
                script.kill()
        assert script.returncode == 0
        assert stack.api("service").thread(review["thread"], "finished")["cause"] == ""

    assert (project / "book").read_text() == "Acme 80\nAcme 25\n"
