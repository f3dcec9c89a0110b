"""A manager in the demo with its history: the staffing pages, an escalation, and an absence."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from benchmarks.stack import Stack

from .steps import press

pytestmark = pytest.mark.xdist_group("staffing")


@pytest.fixture(scope="module")
def lived_in():
    """A demo of its own, since the quality journeys escalate most of theirs."""
    with Stack("--demo", env={"MEREHAVEN_DEMO_WITHOUT_HISTORY": "false"}) as stack:
        yield stack.start()


def open_tab(page, name):
    page.locator("main").get_by_role("link", name=name, exact=True).click()


def test_the_staffing_pages_have_figures_and_say_that_they_are_synthetic(sign_in, lived_in, examine_both):
    page = sign_in("manager1", at=lived_in)
    page.goto("/console/")
    expect(page.locator(".tiles").get_by_text("Synthetic history")).to_have_count(2)
    open_tab(page, "Staffing")
    examine_both(page)
    page.get_by_label("Rows").select_option("person")
    press(page, "Filter")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download deadlines and waits as CSV").click()
    assert '"General","synthetic-steady","28"' in download.value.path().read_text()
    open_tab(page, "synthetic-steady")
    expect(page.get_by_text("The decisions are this person’s")).to_be_visible()
    for tab in ("By hour", "People needed"):
        open_tab(page, tab)
        expect(page.get_by_text("history is synthetic")).to_be_visible()
        assert page.locator(".week td:not(.shade-0, .closed)").count() > 20
        examine_both(page)
    expect(page.get_by_text("Erlang C")).to_be_visible()


def test_an_escalation_is_reassigned_on_a_phone_and_comes_back_when_its_reviewer_is_away(
    sign_in, lived_in, examine_both
):
    page = sign_in("manager1", at=lived_in, refusals=[400], viewport={"width": 390, "height": 844})
    page.goto("/console/")
    open_tab(page, "Reassign several")
    page.get_by_label("Choose all on this page").check()
    expect(page.get_by_text("1 of 1 chosen")).to_be_visible()
    open_tab(page, "Go to the actions")
    page.get_by_label("Reason").fill("Please check the payee.")
    page.get_by_label("Give it to").select_option(label="reviewer2")
    examine_both(page)
    press(page, "Reassign")
    open_tab(page, "Overview")
    expect(page.get_by_text("Nothing is escalated")).to_be_visible()

    open_tab(page, "Staffing")
    open_tab(page, "Absences")
    today = datetime.now(ZoneInfo("Europe/London")).date().isoformat()
    page.get_by_label("Who is away").select_option(label="reviewer2")
    page.get_by_label("First day").fill(today)
    page.get_by_label("Stand-in").select_option(label="reviewer1")
    press(page, "Plan the absence")
    expect(page.locator("#problems")).to_be_focused()
    expect(page.get_by_role("link", name="Last day: Choose a date.")).to_be_visible()
    examine_both(page)
    page.get_by_label("Last day").fill(today)
    press(page, "Plan the absence")
    expect(page.get_by_text("Under way")).to_be_visible()
    examine_both(page)
    page.get_by_role("button", name="End now").click()
    expect(page.get_by_text("reviewer2 is back.")).to_be_visible()
    open_tab(page, "Overview")
    expect(page.get_by_text("Only a manager may decide")).to_be_visible()
