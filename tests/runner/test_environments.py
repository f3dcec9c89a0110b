"""What a runner is given, and what it is not."""

import os
import tempfile
from pathlib import Path

import pytest
from django.db import connection

from reviews.domain.errors import Invalid
from reviews.runner import start
from reviews.runtime import catalog
from reviews.runtime.configfiles import read_projects
from reviews.runtime.hosted.environment import environment_for

from .conftest import UNRULY

ONE_NODE = """
from langgraph.graph import START, StateGraph
{}
graph = StateGraph(dict).add_node("only", only).add_edge(START, "only").compile()
"""


def test_a_runner_holds_no_django_and_none_of_our_secrets(world, host, settings, monkeypatch):
    password = connection.settings_dict["PASSWORD"]
    given = {
        "MEREHAVEN_LOG_KEY": "the log’s signing key",
        "DATABASE_URL": "postgresql://ours",
        "CELERY_BROKER_URL": "redis://ours",
        "POSTGRES_PASSWORD": password,
        "COPIED": f"x{settings.SECRET_KEY}x",
        "OPENAI_API_KEY": "the agent’s own",
    }
    for name, value in given.items():
        monkeypatch.setenv(name, value)
    host(UNRULY)

    seen = world.start("looks", {}).values["seen"]

    assert {name: seen["environment"].get(name) for name in given if name in seen["environment"]} == {
        "OPENAI_API_KEY": "the agent’s own"
    }
    assert not [name for name in seen["environment"] if name.startswith(("MEREHAVEN_", "DJANGO_"))]
    assert not {"django", "psycopg", "celery", "merehaven", "reviews"} & set(seen["modules"])
    assert seen["pid"] != os.getpid()


def test_a_projects_variables_reach_neither_the_worker_nor_another_project(host, project):
    code = ONE_NODE.format("only = lambda state: state")
    first = project(code, name="first", env={"FIRST_KEY": "1", "DATABASE_URL": "its own", "MEREHAVEN_LOG_KEY": "x"})
    mine, other = map(environment_for, read_projects([str(first), str(project(code, name="second"))], ""))

    assert (mine["FIRST_KEY"], mine["DATABASE_URL"], "MEREHAVEN_LOG_KEY" in mine) == ("1", "its own", False)
    assert "FIRST_KEY" not in {**other, **os.environ}


def test_a_projects_own_packages_win_over_ours(world, host, project):
    code = "from agents import WHOSE\nfrom reviews.stars import COUNT\nonly = lambda _: {'got': [WHOSE, COUNT]}"
    files = {"agents/__init__.py": "WHOSE = 'theirs'", "reviews/stars.py": "COUNT = 5"}
    host(project(ONE_NODE.format(code), files=files))
    assert world.start("agent", {}).values == {"got": ["theirs", 5]}


def test_a_project_on_our_interpreter_can_use_the_gate(world, host, project):
    code = """
from reviews import gate
def only(state):
    answer = gate.ask("Pay", action=gate.Action(name="pay", args={"to": "Acme"}))
    return {"key": answer.idempotency_key, "action": answer.action}
"""
    host(project(ONE_NODE.format(code)))
    thread = world.start("agent", {})
    world.decide(world.review(thread), "approve")
    thread = world.work(thread)
    assert (thread.status, thread.values["action"]["args"]) == ("finished", {"to": "Acme"})
    assert thread.values["key"] == thread.pauses.get().idempotency_key


@pytest.mark.parametrize(
    ("python", "cause"),
    [("missing/bin/python", "there is no .*missing/bin/python"), ("./main.py", "its user may not use .*main.py")],
)
def test_an_interpreter_that_cannot_be_run_is_named(host, project, python, cause):
    with pytest.raises(Invalid, match=f"“agent” cannot run on .*: {cause}"):
        host(project("", files={"merehaven.json": f'{{"python": "{python}"}}'}))


@pytest.mark.parametrize("version", ["0.6.11", "1.0.10", "1.2.20", "1.4.0", "2.0.0a1"])
def test_a_langgraph_that_has_not_been_tested_is_refused_by_name(host, project, version):
    metadata = f"Metadata-Version: 2.1\nName: langgraph\nVersion: {version}\n"
    folder = project("", files={f"site/langgraph-{version}.dist-info/METADATA": metadata}, env={"PYTHONPATH": "site"})
    with pytest.raises(Invalid, match=f"it has langgraph {version}, which Merehaven does not support"):
        host(folder)


def test_the_oldest_supported_versions_are_the_ones_that_ci_installs():
    pinned = (Path(__file__).parents[2] / "requirements-oldest-langgraph.txt").read_text().split()
    assert {f"{package}=={oldest}" for package, (oldest, _) in start.SUPPORTED.items()} <= set(pinned)


def test_a_graph_that_ends_its_process_on_import_is_reported(host, project):
    with pytest.raises(Invalid, match="exited with code 7 before it had imported its graphs"):
        host(project("import os; os._exit(7)"))


def test_an_unknown_runner_user_is_named(host, settings):
    settings.MEREHAVEN_RUNNER_USER = "no-such-user"
    with pytest.raises(Invalid, match="MEREHAVEN_RUNNER_USER is “no-such-user”, and this machine has no such user"):
        host(UNRULY)


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can give a process another user.")
def test_a_runner_can_be_given_a_user_who_cannot_read_the_home(host, settings):
    settings.MEREHAVEN_RUNNER_USER = "daemon"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "langgraph.json").write_text('{"graphs": {"agent": "./main.py:graph"}}')
        # In place of an interpreter. The first line that it writes to its socket is taken for its refusal.
        listing = f"ls {settings.MEREHAVEN_HOME.path} > /dev/null 2>&1 && echo open || echo closed"
        (folder / "python").write_text(f'#!/bin/sh\necho "$(id -un) $(id -Gn) $({listing})" >&0\n')
        for path in (folder, folder / "python"):
            path.chmod(0o755)
        settings.MEREHAVEN_PYTHON = str(folder / "python")
        with pytest.raises(Invalid, match=r": daemon daemon closed$"):
            host(folder)


def test_the_dotenv_of_the_project_that_we_start_in_reaches_no_other(project, settings, monkeypatch):
    first = project("", name="first", files={".env": "STRIPE_KEY=first’s\n"})
    settings.MEREHAVEN_CONFIG = [str(first), str(project("", name="second"))]
    monkeypatch.chdir(first)
    monkeypatch.setenv("STRIPE_KEY", "first’s")
    settings.MEREHAVEN_FROM_DOTENV = ["STRIPE_KEY"]
    assert ["STRIPE_KEY" in environment_for(each) for each in catalog.configured()] == [True, False]


def test_a_projects_file_cannot_copy_a_secret_of_ours(project, monkeypatch):
    monkeypatch.setenv("MEREHAVEN_LOG_KEY", "the log’s signing key")
    folder = project("", env=".env", files={".env": "COPY=${MEREHAVEN_LOG_KEY}\nOWN=1\n"})
    (given,) = map(environment_for, read_projects([str(folder)], ""))
    assert ("COPY" in given, given["OWN"]) == (False, "1")
