"""Two projects beside the sandbox, one of them in a virtualenv that holds only the oldest LangGraph that we support."""

import json
import os
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from benchmarks.stack import Stack, alive, eventually
from reviews.runner.start import SUPPORTED

pytestmark = pytest.mark.xdist_group("projects")

GRAPHS = Path(__file__).parents[1] / "graphs"
OLDEST = Path(__file__).parents[2] / ".venv/oldest-langgraph"
LIMITED = """
from unruly import waits as limited
import pathlib, os
with pathlib.Path(__file__).with_name("imported by").open("a") as file:
    file.write(f"{os.getpid()}\\n")
"""


@pytest.fixture(scope="module")
def stack():
    if not (OLDEST / "made").exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Run “make test-tools” first.")
    with Stack("--demo", "--config", "old", "--config", "new/langgraph.json", "--python", OLDEST) as stack:
        for name in ("old", "new"):
            (stack.folder / name).mkdir()
            shutil.copy(GRAPHS / "unruly.py", stack.folder / name)
        shutil.copy(GRAPHS / "unruly.json", stack.folder / "old/langgraph.json")
        new = {
            "main.py": LIMITED,
            "langgraph.json": json.dumps({"graphs": {"limited": "./main.py:limited"}, "auth": {}, "http": {}}),
            "merehaven.json": json.dumps({"python": str(OLDEST.parent), "agents": {"limited": {"runs_at_once": 2}}}),
        }
        for name, text in new.items():
            (stack.folder / "new" / name).write_text(text)
        yield stack.start()


@pytest.fixture(scope="module")
def service(stack):
    return stack.api("caller", "service")


def answer(stack, thread, text):
    (review,) = stack.api("boss", "manager").reviews(thread)
    stack.api("clerk", "reviewer").decide(review, "respond", message=text)


def test_each_project_runs_on_its_own_interpreter_beside_the_sandbox(stack, service):
    seen = service.thread(service.start("looks", {}), "finished")["values"]["seen"]
    assert (seen["python"], "django" in seen["modules"]) == (str(OLDEST / "bin/python"), False)

    thread = service.start("asks_twice", {})
    for text in ("one", "two"):
        answer(stack, thread, text)
    assert service.thread(thread, "finished")["values"]["answers"] == ["one", "two"]

    sandbox = stack.api("sandbox")
    sandbox.thread(
        sandbox.start("refunds", {"customer_id": "CUS-0000001", "message": "Charged twice: 4471"}), "waiting"
    )
    assert "Merehaven does not use “auth” and “http” in the langgraph.json of “new”." in stack.output


def test_doctor_says_what_each_worker_has_and_whose_user_runs_it(stack):
    def report():
        text = stack.run("doctor").stdout
        return "starting" not in text and text

    said = " ".join(eventually(report).split())
    assert f"LangGraph {SUPPORTED['langgraph'][0]}, at {OLDEST}/bin/python" in said
    assert "The runners of “new” and “old” share Merehaven’s operating-system user" in said


def test_the_inspector_works_although_only_runners_import_a_graph(stack, service, sign_in, tmp_path):
    thread = service.start("limited", {"folder": str(tmp_path), "seconds": 0})
    service.thread(thread, "waiting")
    page = sign_in("auditor1", at=stack)
    page.goto(f"/threads/{thread}/")

    assert page.locator("svg").get_by_text("Wait", exact=True).is_visible()
    ours = [stack.child(name) for name in ("web", "worker", "scheduler")]
    importers = set(map(int, (stack.folder / "new/imported by").read_text().split()))
    assert importers.isdisjoint(process.pid for process in [*ours, *ours[0].children()])


def test_an_agents_limit_holds_and_waiting_callers_keep_no_page_waiting(stack, service, tmp_path):
    threads = [service.start("limited", {"folder": str(tmp_path), "seconds": 4}) for _ in range(4)]
    with ThreadPoolExecutor(60) as pool:
        waits = [pool.submit(service.get, f"threads/{threads[-1]}/?wait=60") for _ in range(60)]
        time.sleep(2)
        assert len((tmp_path / "began").read_text().split()) == 2
        assert stack.request("/sign-in/").status == 200
        assert not any(each.done() for each in waits)
    assert {each.result().json()["status"] for each in waits} == {"waiting"}


def test_a_running_thread_is_cancelled_only_once_it_cannot_book(stack, service, tmp_path):
    thread = service.start("books", {"folder": str(tmp_path), "seconds": 60})
    answer(stack, thread, "Yes")
    eventually((tmp_path / "began").exists)
    runner = psutil.Process(int((tmp_path / "began").read_text()))

    reply = service.post(f"threads/{thread}/cancel/")

    assert (reply.status, reply.json()["status"], reply.json()["is_cancelling"]) == (202, "running", True)
    assert service.get(f"threads/{thread}/?wait=30").json()["status"] == "cancelled"
    assert (alive([runner]), (tmp_path / "booked").exists()) == ([], False)


def test_a_runner_ends_with_its_worker_even_while_it_holds_the_interpreter(stack, service, tmp_path):
    thread = service.start("holds_the_interpreter", {"folder": str(tmp_path), "seconds": 5})
    eventually((tmp_path / "began").exists)
    runner = psutil.Process(int((tmp_path / "began").read_text()))

    stack.child("worker").send_signal(signal.SIGKILL)

    eventually(lambda: not alive([runner]), seconds=2)
    service.thread(thread, "waiting")
    assert len((tmp_path / "booked").read_text().split()) == 1


def test_a_runner_is_ready_for_synchronous_middleware_before_it_imports_a_project():
    source = """
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_model_call
from stock import Clerk

signing_off = wrap_model_call(lambda request, handler: handler(request).result[0].model_copy(update={"tool_calls": []}))
wrapped = create_agent(Clerk(), [], middleware=[signing_off])
"""
    with Stack("--config", "langgraph.json") as stack:
        shutil.copy(GRAPHS / "stock.py", stack.folder)
        (stack.folder / "main.py").write_text(source)
        (stack.folder / "langgraph.json").write_text(json.dumps({"graphs": {"wrapped": "./main.py:wrapped"}}))
        service = stack.start().api("caller", "service")

        thread = service.thread(service.start("wrapped", {"messages": ["Ada"]}), "finished")

    assert [message["type"] for message in thread["values"]["messages"]] == ["human", "ai"]
