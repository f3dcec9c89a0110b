"""An admin connects an agent by pasting what the page gives, and a manager deals with an answer that went quiet."""

import subprocess

import pytest
from playwright.sync_api import expect

from benchmarks.stack import Stack

pytestmark = pytest.mark.xdist_group("connecting")
PASSWORD = "correct horse battery"


@pytest.fixture(scope="module")
def stack():
    with Stack(env={"MEREHAVEN_REQUEST_GRACE_SECONDS": "1"}) as started:
        started.start()
        for role in ("admin", "manager"):
            started.command("user", role, "--role", role, "--password-stdin", stdin=f"{PASSWORD}\n")
        yield started


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_page_reports_the_first_review_of_the_snippet_that_was_copied(stack, sign_in, examine, scheme):
    permissions = ["clipboard-read", "clipboard-write"]
    page = sign_in("admin", at=stack, password=PASSWORD, color_scheme=scheme, permissions=permissions, refusals=[400])
    page.goto("/admin/")
    page.get_by_role("link", name="Connect an agent").click()
    page.get_by_label("Its name").fill(f"payments-{scheme}")
    page.get_by_role("button", name="Show me how").click()
    expect(page.get_by_role("alert")).to_contain_text("Choose one")
    examine(page)
    page.wait_for_timeout(1500)  # A form that is sent again sooner is taken for a double click.
    page.get_by_label("Anything else, over HTTP").check()
    page.get_by_role("button", name="Show me how").click()
    expect(page.get_by_text("Waiting for the first review")).to_be_visible()
    examine(page)

    pasted = ""
    for name in ("Copy the commands", "Copy the snippet"):
        page.get_by_role("button", name=name).click()
        expect(page.get_by_role("button", name=name.replace("Copy", "Copied"))).to_be_visible()
        pasted += page.evaluate("navigator.clipboard.readText()")
    subprocess.run(["bash", "-c", pasted], env=stack.env | {"NO_PROXY": "*"}, check=True, capture_output=True)

    page.get_by_role("link", name="Open the review").wait_for()
    examine(page)
    page.get_by_role("link", name="Open the review").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("May I pay Acme?")


def test_a_manager_records_what_came_of_an_answer_that_was_never_reported_on(stack, sign_in, examine):
    service, manager = stack.api("service", "service"), stack.api("manager")
    request = service.post("requests/", {"agent": "helpdesk", "key": "1", "payload": "Which colour?"}).json()
    manager.decide(manager.reviews(request["thread"])[0], "respond", message="Blue")
    assert service.post(f"requests/{request['id']}/take/", {"attempt": "1"}).status == 200
    page = sign_in("manager", at=stack, password=PASSWORD)
    page.goto(f"/threads/{request['thread']}/")
    expect(page.get_by_text("It may have acted.")).to_be_visible()
    examine(page)

    page.goto("/attention/")
    examine(page)
    page.locator("summary", has_text="It acted").click()
    page.get_by_role("button", name="It acted").last.click()

    expect(page.get_by_text("No thread is in trouble")).to_be_visible()
