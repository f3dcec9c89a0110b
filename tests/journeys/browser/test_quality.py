"""The demo with its history: the quality pages, a blind probe in the browser, and `evaluate` from the command line."""

import json
import re

import pytest
from playwright.sync_api import expect

from benchmarks.stack import Stack

from .steps import start_escalating

pytestmark = pytest.mark.xdist_group("history")


@pytest.fixture(scope="module")
def lived_in():
    with Stack("--demo", env={"MEREHAVEN_DEMO_WITHOUT_HISTORY": "false"}) as stack:
        yield stack.start()


def test_every_chart_has_something_to_show_and_the_history_is_marked(sign_in, lived_in, examine):
    page = sign_in("manager1", at=lived_in)
    assert page.locator("#rows").inner_text().count("CUS-00009") <= 1  # The history leaves only an escalation.
    page.get_by_role("link", name="Console").click()
    expect(page.get_by_text("history is synthetic")).to_be_visible()
    page.get_by_role("link", name="Quality").click()
    expect(page.get_by_text("history is synthetic")).to_be_visible()
    charts = page.locator(".tiles .card")
    expect(charts).to_have_count(8)
    for chart in charts.all():
        sizes = chart.locator("rect").evaluate_all("all => all.map(each => each.getBBox().height)")
        assert max(sizes) > 5, chart.inner_text()
    expect(page.get_by_text("No cases yet")).to_have_count(0)
    examine(page)
    for tab in ("Reviewers", "Probes", "Second looks"):
        page.get_by_role("link", name=tab, exact=True).click()
        examine(page)
    page.get_by_role("button", name="Take the next").click()
    examine(page)
    page.goto("/quality/probes/")
    assert len(set(page.locator("tbody td:nth-child(2)").all_inner_texts())) == 11
    assert lived_in.run("log", "check").returncode == 0


def test_a_manager_makes_a_probe_and_a_reviewer_meets_one_blind(sign_in, lived_in, examine):
    manager = sign_in("manager1", at=lived_in)
    manager.goto("/queue/?status=decided&agent=refunds")
    manager.locator("td.main a").first.click()
    manager.get_by_role("link", name="Make a probe").click()
    manager.get_by_label("Field to change").select_option("action.args.amount")
    manager.get_by_label("Its wrong value").fill("£777")
    manager.get_by_label("The check that should catch it").select_option("amount")
    manager.get_by_role("button", name="Preview").click()
    examine(manager)
    manager.get_by_role("button", name="Make the probe").click()
    expect(manager.get_by_text("The probe is made")).to_be_visible()
    examine(manager)

    admin = sign_in("admin1", at=lived_in)
    admin.goto("/admin/reviews/team/")
    admin.get_by_role("link", name="General", exact=True).click()
    admin.get_by_label("Probes:").fill("50")
    admin.get_by_label("Blind reviews:").fill("100")
    admin.get_by_label("“Claim next” only").check()
    admin.get_by_role("button", name="Save", exact=True).click()

    page, was_blind = sign_in("reviewer1", at=lived_in), False
    expect(page.get_by_text("reviewers see counts and not rows")).to_be_visible()
    for _ in range(45):  # Wherever a probe fits the queue, it is dealt with one chance in two.
        page.goto("/queue/")
        page.get_by_role("button", name="Claim next").click()
        expect(page.locator("#clock")).to_be_visible()
        if page.get_by_role("heading", name="Blind review").count():
            was_blind = was_blind or not examine(page)
            page.get_by_label("Grant it").check()
            page.get_by_role("button", name="Record it and see the proposal").click()
            expect(page.get_by_text("Before you saw the proposal")).to_be_visible()
        start_escalating(page)
        page.get_by_role("button", name="Send to a manager").click()
        expect(page.locator("#clock")).to_have_count(0)
        if was_blind and page.get_by_role("heading", name="This was a probe").count():
            break
    expect(page.locator("#outcome [role=status]")).to_have_text(re.compile("Caught|False alarm"))
    examine(page)


def test_overrides_are_downloaded_and_evaluate_blocks_the_unchanged_agent(sign_in, lived_in, tmp_path):
    page = sign_in("auditor1", at=lived_in)
    page.goto("/quality/?agent=refunds")
    with page.expect_download() as download:
        page.get_by_role("button", name="overrides").click()
    download.value.save_as(file := tmp_path / "overrides.jsonl")
    assert {json.loads(line)["correction"]["type"] for line in file.read_text().splitlines()} == {"edit", "reject"}

    done = lived_in.run("evaluate", "refunds", file)
    assert (done.returncode, "still proposes what was rejected" in done.stdout) == (1, True)
    assert done.stderr.count("\n") == 1
    assert "below the threshold" in done.stderr
