"""A visitor starts a case in the sandbox, edits a document and a plan, and follows each to its outcome."""

import pytest
from playwright.sync_api import expect

from agents.policies import FIRST_POLICIES
from benchmarks.stack import eventually

from ..refunds import answer_checks, choose

pytestmark = pytest.mark.xdist_group("demo")


def write(page, agent, message):
    page.goto("/sandbox/")
    page.get_by_label("Agent", exact=True).select_option(agent)
    page.get_by_label("Message").fill(message)
    page.get_by_role("button", name="Send and follow it").click()
    page.wait_for_url("**/follow/**")
    return page.url


def claim(page, title):
    page.get_by_role("link", name=title).click()
    page.get_by_role("button", name="Claim").click()
    page.locator(".check").first.wait_for()
    answer_checks(page, *["Yes"] * page.locator(".check").count())
    choose(page, "Edit")


def test_a_visitor_edits_a_memo_opens_its_citation_and_sees_it_filed(sign_in, demo, examine):
    page, manager = sign_in("reviewer1"), demo.api("manager1")
    for agent in FIRST_POLICIES:
        assert manager.get(f"reviews/?status=open&agent={agent}").json()["results"], agent
    following = write(page, "credit_memo", "They ask for £200,000 for a new press.")
    claim(page, "Credit memo for Tarrant Print Ltd")
    page.get_by_role("link", name="[4]").click()
    expect(page.locator(".passage:target")).to_contain_text("may not exceed £2,000,000")
    memo = page.get_by_role("textbox", name="Memo")
    memo.fill(memo.input_value().replace("every ratio", "<b>each</b> ratio"))
    expect(page.locator("#preview ins")).to_have_text("added <b>each</b>")
    examine(page)
    page.get_by_label("Why you changed it").fill("Wording.")
    page.get_by_role("button", name="Approve edit only").click()
    expect(page.locator("#outcome")).to_be_visible()

    page.goto(following)
    expect(page.locator("#progress")).to_contain_text("is filed as B-")
    for path in (following, "/sandbox/", "/sandbox/scenarios/", "/sandbox/library/"):
        page.goto(path)
        examine(page)


def test_a_plan_is_rearranged_without_script(sign_in, demo):
    page = sign_in("reviewer2", java_script_enabled=False)
    thread = write(page, "complaints", "You charged me a fee.").partition("=")[2]
    demo.api("sandbox").thread(thread, "waiting")
    page.reload()
    claim(page, "Agree the plan")
    for button in ("Move Step 2 up", "Remove Step 5"):
        page.get_by_role("button", name=button).click()
    page.get_by_label("Step 5", exact=True).select_option("Check the letter’s format")
    page.get_by_label("Why you changed it").fill("Vulnerability first.")
    page.get_by_role("button", name="Approve edit only").click()

    def steps_run():
        return demo.api("sandbox").thread(thread, "waiting")["values"]["done"]

    assert [step.split()[0] for step in eventually(steps_run)] == ["Check", "Judge", "Work", "Write", "Check"]
