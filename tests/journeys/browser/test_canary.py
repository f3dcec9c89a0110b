"""Two projects of one stock agent, from a canary to a release, through real runners and the pages."""

import json

import pytest
from playwright.sync_api import expect

from benchmarks.stack import Stack
from reviews.releases.choosing import place_of

from .steps import press

pytestmark = pytest.mark.xdist_group("canary")

PASSWORD = "a long and private phrase"
AGENT = """
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

def ask(state):
    interrupt("Shall I pay?")
    return {{"messages": [("ai", "Paid by the {age} version")]}}

graph = StateGraph(MessagesState).add_node(ask).add_edge(START, "ask").compile()
"""


def project(stack, age, ours):
    folder = stack.folder / age
    folder.mkdir()
    (folder / "agent.py").write_text(AGENT.format(age=age))
    (folder / "langgraph.json").write_text(json.dumps({"graphs": {"payables": "./agent.py:graph"}}))
    (folder / "merehaven.json").write_text(json.dumps(ours))
    return "--config", folder


def start(stack, low, high):
    subjects = (f"CUS-{number}" for number in range(1000))
    subject = next(each for each in subjects if low <= place_of(each, agent_name="payables", candidate_name="2") < high)
    body = {"agent": "payables", "input": {"messages": ["Pay it"]}, "subject": subject}
    (review,) = stack.api("boss", "manager").reviews(stack.api("feed", "service").post("threads/", body).json()["id"])
    return review


def finish(stack, review):
    stack.api("boss").decide(review, "respond", message="Yes")
    return stack.api("feed").thread(review["thread"], "finished")["values"]["messages"][-1]["content"]


def take_step(first, second):
    first.reload()
    first.get_by_label("Why").fill("It has done well so far.")
    press(first, "Ask a second admin")
    second.goto(first.url)
    press(second, "Confirm the step")


def test_a_version_is_tried_released_and_outlives_the_old_project(sign_in, examine_both):
    with Stack() as stack:
        old, new = project(stack, "old", {}), project(stack, "new", {"version": "2"})
        stack.arguments = (*old, *new)
        assert "Two admins can give threads to version 2 of “payables”" in stack.start().output
        for name in ("first", "second"):
            stack.command("user", name, "--role", "admin", "--password-stdin", stdin=PASSWORD)
        first, second = (sign_in(name, at=stack, password=PASSWORD) for name in ("first", "second"))
        first.get_by_role("link", name="Releases").click()
        examine_both(first)
        first.get_by_role("link", name="Payables").click()
        take_step(first, second)
        expect(second.get_by_role("heading", name="Version 2 gets 5% of new threads")).to_be_visible()

        assert finish(stack, start(stack, 0, 5)) == "Paid by the new version"
        paused = start(stack, 50, 100)
        second.get_by_label("Subjects").fill("CUS-PILOT")
        press(second, "Add as pilots")
        expect(second.get_by_role("row", name="Edited or rejected")).to_contain_text("0 of 1 thread")
        examine_both(second)

        for _ in range(4):
            take_step(first, second)
        expect(second.get_by_role("row", name="Version 1 Earlier")).to_contain_text("once those have ended")
        assert finish(stack, paused) == "Paid by the old version"
        second.reload()
        second.get_by_text("Retire version 1").click()
        examine_both(second)
        press(second, "Retire it now")

        stack.stop()
        assert "“old” is version 1, which is retired" in stack.start().output
        stack.stop()
        stack.arguments = new
        assert "version" not in stack.start().output
        assert finish(stack, start(stack, 50, 100)) == "Paid by the new version"
