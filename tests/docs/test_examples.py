"""The examples in the guides, taken from the pages and run."""

import json
import re
import runpy
import shlex
from io import StringIO
from pathlib import Path

from django.core.management import call_command
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from reviews.models import Alarm, Person, Thread
from reviews.runtime import catalog
from reviews.runtime.configfiles import read_project

DOCS = Path(__file__).parents[2] / "docs"


def files_in(page):
    return dict(re.findall(r'^```\w+ title="(.+?)"\n(.*?)^```', (DOCS / page).read_text(), re.M | re.S))


def commands_in(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", (DOCS / page).read_text(), re.M | re.S)
    lines = [line for block in blocks for line in block.splitlines()]
    return [shlex.split(line)[1:] for line in lines if line.startswith("merehaven ")]


def reports_of(thread):
    receipts = thread.receipts.filter(kind__in=["effect", "outcome"]).order_by("sequence")
    return [(receipt.kind, receipt.content["matches_approval"]) for receipt in receipts]


def follow(page, world, folder, monkeypatch):
    """Save the page's files and run its commands. Returns the thread that they start, and the person they make."""
    for name, text in files_in(page).items():
        (folder / name).write_text(text)
    monkeypatch.chdir(folder)
    # This process stands in for `up`. tests/remote runs `connect`, which needs an Agent Server.
    up, user, start, *_remote = commands_in(page)
    (source,) = read_project(Path(up[up.index("--config") + 1])).graphs
    catalog.add(source)
    world.host(source.name)
    for command in (user, start):
        call_command(*command, stdout=StringIO(), stderr=StringIO())
    return world.work(Thread.objects.get()), Person.objects.get(username=user[1])


def test_the_tutorials_agent_runs_its_tool_once_with_the_edited_arguments(world, tmp_path, monkeypatch):
    thread, ada = follow("tutorial/your-own-agent.md", world, tmp_path, monkeypatch)
    world.decide(world.review(thread), "edit", args={"customer": "Sam", "delivery": "courier"}, by=ada)

    thread.refresh_from_db()
    results = [message["content"] for message in thread.values["messages"] if message["type"] == "tool"]
    assert thread.status == "finished"
    assert len(results) == 1
    assert results[0].endswith("A card is on its way to Sam by courier.")


def test_following_the_guide_takes_an_agent_to_its_first_review_and_on_to_its_end(world, tmp_path, monkeypatch):
    thread, person = follow("how-to/developer/connect-your-agent.md", world, tmp_path, monkeypatch)

    assert world.browser(person).get("/attention/").status_code == 200
    review = world.review(thread, "What should we tell the customer?")
    world.decide(review, "respond", message="It is on its way.", by=person)
    thread.refresh_from_db()
    assert thread.status == "finished"
    assert thread.values == {"complaint": "My new card has not arrived.", "reply": "It is on its way."}


def test_the_gate_example_acts_on_an_edit_and_reports_it_but_not_on_a_rejection(world, tmp_path):
    (tmp_path / "waiver.py").write_text(files_in("reference/gate.md")["waiver.py"])
    example = runpy.run_path(tmp_path / "waiver.py")
    world.host("waiver", example["graph"])
    edited, rejected = (world.start("waiver", {"account": account}) for account in ("A-7", "B-8"))
    world.decide(world.review(edited), "edit", args={"account": "A-7", "amount": "10.00"})
    world.decide(world.review(rejected), "reject")

    assert example["LEDGER"] == {edited.pauses.get().idempotency_key: "10.00"}
    assert (reports_of(edited), reports_of(rejected)) == ([("effect", True), ("outcome", True)], [])
    assert list(Thread.objects.values_list("status", flat=True)) == ["finished", "finished"]
    assert not Alarm.objects.exists()


def test_the_documented_json_is_what_crosses_the_gate(world):
    files = files_in("reference/gate.md")
    payload, shown = json.loads(files["payload.json"]), json.loads(files["answer.json"])

    def ask(state):
        answer = interrupt(payload)
        reports = files["reports.json"]
        for key in ("decision", "idempotency_key"):
            reports = reports.replace(shown[key], answer[key])
        return {"answer": answer, "receipts": json.loads(reports)}

    world.host("plain", StateGraph(dict).add_node(ask).add_edge(START, "ask").compile())
    thread = world.start("plain", {"account": "A-7"})
    decision = world.decide(world.review(thread), "edit", args=shown["args"], message=shown["message"])

    thread.refresh_from_db()
    own = {"decision": str(decision.pk), "idempotency_key": thread.pauses.get().idempotency_key}
    assert thread.values["answer"] == shown | own
    assert reports_of(thread) == [("effect", True), ("outcome", True)]
