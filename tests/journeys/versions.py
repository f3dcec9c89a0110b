"""The wheel and the client on the oldest and the newest versions allowed. Only `make test-versions` runs it.

Each end has two virtualenvs. One holds Merehaven. The other is a user's project, with its own LangGraph and the client.
"""

import json
import shutil
import subprocess
import sys

import httpx
import pytest

from benchmarks.stack import Stack
from reviews.runner.start import SUPPORTED

from ..installation.allowed import PROJECT_PYTHONS, PYTHONS, ROOT, WANTED, locked, lower_bound
from .pythons import find_python
from .released_home import submit
from .virtualenvs import Virtualenv

OLDEST = pytest.param("oldest", marks=pytest.mark.xdist_group("oldest"))
NEWEST = pytest.param("newest", marks=pytest.mark.xdist_group("newest"))
LANGGRAPH = {package: f"{package}>={oldest},<{too_new}" for package, (oldest, too_new) in SUPPORTED.items()}
PASSWORD = "a long walk by the mere"
# The quick tests of code that reads frames, bytecode, source or annotations, which change with Python.
SENSITIVE_TO_PYTHON = (
    "tests/gate",
    "tests/runtime/test_answer_use.py",
    "tests/runtime/test_langgraph_facts.py",
    "tests/runtime/test_skipped_questions.py",
)


@pytest.fixture(scope="module", params=[OLDEST, NEWEST])
def end(request):
    return request.param


@pytest.fixture(scope="module")
def folder(end, tmp_path_factory):
    return tmp_path_factory.mktemp(end)


def build_wheel(source, folder):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", folder, source], check=True)
    return next(folder.glob("*.whl"))


def at(end, pythons):
    return pythons[0] if end == "oldest" else pythons[-1]


@pytest.fixture(scope="module")
def merehaven(end, folder):
    """Django is at its oldest or left to pip, and the rest is as locked."""
    pins = locked("requirements.txt")
    del pins["django"]
    if end == "oldest":
        pins["django"] = lower_bound(WANTED["django"])
    made = Virtualenv(find_python(at(end, PYTHONS), folder), folder / "merehaven")
    made.install(build_wheel(ROOT, folder / "wheel"), pins=pins)
    return made


@pytest.fixture(scope="module")
def project(end, folder):
    """At the newest end nothing is pinned, so it gets what a user would get today."""
    pins = locked("requirements-oldest-langgraph.txt") if end == "oldest" else {}
    made = Virtualenv(find_python(at(end, PROJECT_PYTHONS), folder), folder / "project")
    made.install(build_wheel(ROOT / "client", folder / "client-wheel"), "langchain", *LANGGRAPH.values(), pins=pins)
    return made


def test_merehaven_has_the_versions_at_that_end_of_pyproject(end, merehaven):
    django = WANTED["django"]
    assert merehaven.versions("django", "langgraph") == {
        "python": at(end, PYTHONS),
        "django": lower_bound(django) if end == "oldest" else merehaven.newest_release(str(django)),
        "langgraph": merehaven.newest_release(str(WANTED["langgraph"])),
    }


def test_the_project_has_the_versions_at_that_end_of_what_a_runner_accepts(end, project):
    if end == "oldest":
        expected = {package: oldest for package, (oldest, _) in SUPPORTED.items()}
    else:
        expected = {package: project.newest_release(wanted) for package, wanted in LANGGRAPH.items()}
    assert project.versions(*SUPPORTED) == {"python": at(end, PROJECT_PYTHONS), **expected}


def write_project(folder, **settings):
    """A project whose one agent has the folder's name."""
    folder.mkdir()
    shutil.copy(ROOT / "tests/graphs/credits.py", folder)
    (folder / "langgraph.json").write_text(json.dumps({"graphs": {folder.name: "./credits.py:graph"}}))
    (folder / "merehaven.json").write_text(json.dumps(settings))


def credits_by(stack, agent):
    file = stack.folder / agent / "credits.jsonl"
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


def page_of(stack, review):
    with httpx.Client(base_url=stack.url, trust_env=False, timeout=60) as browser:
        submit(browser, "/sign-in/", {"username": "boss", "password": PASSWORD})
        return browser.get(f"/reviews/{review['id']}/").raise_for_status().text


def export_and_verify(stack):
    """What `merehaven verify` says of an audit pack of everything."""
    headers = {"Authorization": f"Bearer {stack.api('auditor', 'auditor').token}"}
    pack = httpx.get(f"{stack.url}/api/v1/audit-pack/?everything=true", headers=headers, trust_env=False, timeout=60)
    (stack.folder / "pack.zip").write_bytes(pack.raise_for_status().content)
    (stack.folder / "public.key").write_text(stack.command("key"))
    return stack.command("verify", "pack.zip", "--key", "public.key")


def test_a_stock_agent_acts_once_it_is_approved_and_its_receipt_verifies(merehaven, project):
    program = [merehaven.folder / "bin/merehaven"]
    with Stack("--config", "ours", "--config", "theirs", program=program, env={"PYTHONPATH": ""}) as stack:
        write_project(stack.folder / "ours")
        write_project(stack.folder / "theirs", python=str(project.folder))
        stack.start()
        stack.command("user", "boss", "--role", "manager", "--password-stdin", stdin=PASSWORD)
        manager = stack.api("boss")
        service = stack.api("caller", "service")
        receipts = []

        for agent, virtualenv in {"ours": merehaven, "theirs": project}.items():
            thread = service.start(agent, {"messages": ["Ada Okafor"]})
            (review,) = manager.reviews(thread)
            assert "Ada Okafor" in page_of(stack, review)
            assert credits_by(stack, agent) == []

            receipts.append(manager.decide(review, "approve")["receipt"])
            service.thread(thread, "finished")
            assert credits_by(stack, agent) == [{"name": "Ada Okafor", **virtualenv.versions("langgraph")}]

        report = export_and_verify(stack)
        assert "whole log" in report
        assert [receipt for receipt in receipts if receipt not in report] == []
        assert "Traceback" not in stack.output


def test_the_clients_langgraph_adapter_passes_its_tests(project):
    tools = locked("client/tests/requirements.txt")
    project.install(*(f"{name}=={tools[name]}" for name in ("psutil", "psycopg", "psycopg-binary", "pytest")), pins={})
    project.run("-m", "pytest", "client/tests/test_langgraph.py", "client/tests/test_langgraph_replies.py", cwd=ROOT)


# Last, so that the test tools cannot supply a package that the wheel forgot to ask for.
def test_the_code_that_is_sensitive_to_python_passes_its_tests(merehaven):
    if merehaven.versions() == {"python": "{}.{}".format(*sys.version_info)}:
        pytest.skip("“make test” runs them on this Python.")
    tools = locked("requirements-dev.txt")
    merehaven.install("aiosmtpd", "hypothesis", "pytest-django", "pytest-xdist", pins=tools)
    merehaven.run("-m", "pytest", "-m", "not slow", *SENSITIVE_TO_PYTHON, cwd=ROOT)
