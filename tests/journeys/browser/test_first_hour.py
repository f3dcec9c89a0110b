"""From an empty home to a decided review, by what the pages offer: no command after `up`, and no address typed in."""

import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.stack import Stack

from .steps import press

pytestmark = pytest.mark.xdist_group("first-hour")

ROOT = Path(__file__).parents[3]
PASSWORD = "a long and private phrase"


@pytest.fixture
def empty():
    with Stack() as stack:
        yield stack.start()


@pytest.fixture
def run_agent(empty):
    """Be the agent's own service: a stock agent, with the page's settings and snippet pasted under it."""
    with ExitStack() as running:

        def run(setup, snippet):
            env = empty.env | dict(re.findall(r"export (\w+)=(\S+)", setup))
            env |= {"PYTHONPATH": f"{ROOT}:{ROOT / 'client'}", "NO_PROXY": "*"}
            command = [sys.executable, "-c", f"from tests.graphs.payables import graph\n{snippet}"]
            service = subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            running.enter_context(service)
            running.callback(service.kill)
            return service

        yield run


def follow(page, link):
    page.get_by_role("link", name=link, exact=True).click()


def choose_password(page, button):
    for field in ("new_password", "again"):
        page.locator(f"[name={field}]").fill(PASSWORD)
    press(page, button)


def expect_ticks(page, count):
    expect(page.get_by_role("region", name="Get started").get_by_role("heading", name="Done:")).to_have_count(count)


def connect_the_agent(page, run_agent):
    follow(page, "Connect an agent")
    page.get_by_label("LangGraph in your own service").check()
    page.get_by_label("Its name").fill("payables")
    press(page, "Show me how")
    service = run_agent(page.locator("#setup").inner_text(), page.locator("#snippet").inner_text())
    expect(page.get_by_text("It works.")).to_be_visible(timeout=60_000)
    follow(page, "Back to Admin")
    return service


def invite_two_reviewers(page, examine):
    """Returns their links."""
    follow(page, "Invite people")
    examine(page)
    page.get_by_label("Email addresses").fill("Dana <dana@bank.test>\nnoor.bank.test")
    press(page, "Make the invitations")
    expect(page.get_by_role("alert")).to_contain_text("Line 2: “noor.bank.test” is not an email address")
    examine(page)
    page.get_by_label("Email addresses").fill("Dana <dana@bank.test>\nnoor@bank.test")
    press(page, "Make the invitations")
    expect(page.locator(".to-copy")).to_have_count(2)
    examine(page)
    links = page.locator(".to-copy").all_inner_texts()
    follow(page, "Done")
    return links


def accept(page, link, examine):
    page.goto(link)
    expect(page.get_by_role("heading", level=1)).to_have_text("Welcome to Merehaven")
    examine(page)
    choose_password(page, "Set password")
    expect(page.get_by_label("Name")).to_have_value(re.compile("@bank.test"))
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    page.wait_for_url("**/queue/")
    return page


def declare_the_amount(page):
    follow(page, "Choose the amount")
    page.get_by_role("radio", name=re.compile("^amount")).check()
    page.get_by_label("Currency", exact=True).fill("GBP")
    page.get_by_role("button", name="Publish").click()


def set_limits(page):
    follow(page, "Set limits")
    expect(page.get_by_role("heading", name="Limits")).to_be_in_viewport()
    for row, (person, most) in enumerate([("dana@bank.test", "£500"), ("noor@bank.test", "£100")]):
        page.get_by_label("Person").nth(row).select_option(label=person)
        page.get_by_label("May approve up to").nth(row).fill(most)
    press(page, "Save")
    page.get_by_role("navigation", name="Main").get_by_role("link", name="Admin").click()


def publish_a_text_rule(page, examine):
    follow(page, "Write a rule")
    page.get_by_role("button", name="Add a rule").click()
    expect(page.locator("#arguments option[value=reference]")).to_have_count(1)
    condition = page.get_by_role("group", name="Condition 1")
    condition.get_by_label("Fact").select_option(label="Argument")
    condition.get_by_label("Argument", exact=True).fill("reference")
    condition.get_by_label("Test").select_option(label="contains")
    condition.get_by_label("Value").fill("ink")
    expect(page.get_by_text("Matches 0 of the latest 1")).to_be_visible()
    condition.get_by_label("Value").fill("paper")
    expect(page.get_by_text("Matches 1 of the latest 1")).to_be_visible()
    page.get_by_role("radio", name="Review").check()
    page.get_by_label("Deadline").fill("2 days")
    page.get_by_label("Priority", exact=True).select_option(label="Urgent")
    examine(page)
    press(page, "Save the rule")
    follow(page, "Backtest and publish")
    expect(page.get_by_role("cell", name="Has urgent priority")).to_be_visible()
    page.get_by_label("Apply it to this open review too").check()
    examine(page)
    press(page, "Publish as version 3")
    expect(page.get_by_text("It has been applied to 1 open review, and changed 1.")).to_be_visible()
    page.get_by_role("navigation", name="Main").get_by_role("link", name="Admin").click()


def approve_the_next(page):
    page.get_by_role("button", name="Claim next").click()
    page.wait_for_url("**/reviews/**")
    for answer in page.get_by_role("radio", name="Yes").all():
        answer.check()
    page.get_by_role("radio", name="Approve").check()
    press(page, "Approve only")


def test_from_an_empty_home_to_a_first_decision(empty, sign_in, run_agent, examine_both):
    admin = sign_in(at=empty, refusals=[400])
    admin.goto(re.search(r"http://\S+/first-admin/\S+", empty.output)[0])
    admin.get_by_label("Name").fill("ada")
    choose_password(admin, "Create the account and sign in")
    expect(admin.get_by_text("0 of 4 done")).to_be_visible()
    examine_both(admin)

    service = connect_the_agent(admin, run_agent)
    expect_ticks(admin, 1)

    links = invite_two_reviewers(admin, examine_both)
    expect_ticks(admin, 2)
    examine_both(admin)
    dana, noor = (accept(sign_in(at=empty), link, examine_both) for link in links)

    declare_the_amount(admin)
    expect_ticks(admin, 3)

    set_limits(admin)
    expect_ticks(admin, 4)

    publish_a_text_rule(admin, examine_both)
    expect_ticks(admin, 5)
    expect(admin.get_by_text("This is done when Dana or noor@bank.test signs in")).to_be_visible()
    examine_both(admin)

    noor.reload()
    expect(noor.get_by_role("row", name="£480.00")).to_contain_text("Not for you")
    expect(noor.get_by_role("row", name="£480.00")).to_contain_text("Urgent")
    approve_the_next(dana)
    assert "Decide the review" in service.stdout.readline()
    assert "Paid Acme 480" in service.stdout.readline()

    admin.reload()
    expect(admin.get_by_role("heading", name="Get started")).to_be_hidden()
    examine_both(admin)
