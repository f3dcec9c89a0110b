"""The queue as it changes, and every main page as assistive technology and a phone meet it."""

import re

import pytest
from playwright.sync_api import expect

from ..refunds import answer_checks, choose, claim, complain
from .steps import release, start_escalating

pytestmark = pytest.mark.xdist_group("demo")

VIEWS = {
    "light": {"color_scheme": "light"},
    "dark": {"color_scheme": "dark"},
    "phone": {"viewport": {"width": 390, "height": 844}},
}


def test_the_queue_shows_new_work_by_itself_and_keeps_the_search(sign_in, demo):
    page = sign_in("reviewer2")
    rows, search = page.locator("#rows tbody tr"), page.get_by_role("searchbox")
    expect(rows.nth(5)).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("CUS-0000006")
    expect(rows).to_have_count(1)

    complain(demo, 6, 4497)
    expect(rows).to_have_count(2)
    expect(search).to_be_focused()
    expect(search).to_have_value("CUS-0000006")


def test_n_claims_the_top_of_the_queue(sign_in):
    page = sign_in("reviewer2")
    top = page.locator("#rows tbody a").first.get_attribute("href")
    page.keyboard.press("n")

    expect(page).to_have_url(re.compile(f"{top}$"))
    expect(page.locator("#clock")).to_contain_text("Yours for")
    release(page)


def test_the_queue_says_when_the_server_does_not_answer(sign_in):
    page = sign_in("reviewer2", refusals=[503])
    page.route("**/queue/**", lambda route: route.fulfill(status=503))
    page.get_by_role("searchbox").fill("refund")
    expect(page.locator("#offline")).to_be_visible()

    page.unroute("**/queue/**")
    page.get_by_role("searchbox").fill("duplicate")
    expect(page.locator("#offline")).to_be_hidden()


@pytest.mark.parametrize("view", VIEWS)
def test_the_main_pages_pass_axe_and_never_scroll_sideways(sign_in, demo, axe, view):
    page, review, faults = sign_in(refusals=[400], **VIEWS[view]), complain(demo, 1, 4402), {}

    def examine(name):
        page.wait_for_load_state()
        spill = page.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth")
        if found := axe(page) + [f"{spill} px too wide"] * (spill > 0):
            faults[name] = found

    examine("sign-in")
    page.get_by_role("button", name="manager1").click()
    page.wait_for_url("**/queue/")
    examine("queue")

    claim(page, review)
    answer_checks(page, None, "No", "Yes")
    choose(page, "Edit")
    page.get_by_role("textbox", name="Amount").fill("1.250")
    page.get_by_role("button", name="Approve edit only").click()
    expect(page.locator("#problems")).to_be_visible()
    examine("review")

    choose(page, "Reject")
    page.get_by_label("Why you reject it").fill("Already put right.")
    page.get_by_role("button", name="Reject only").click()
    expect(page.locator("#outcome:not([data-live])")).to_be_visible()
    examine("outcome")

    for name, path in {"decisions": "/decisions/", "inspector": f"/threads/{review['thread']}/"}.items():
        assert page.goto(path).ok
        examine(name)
    assert faults == {}


def test_notifications_open_by_keyboard_and_stay_open_while_the_queue_refreshes(sign_in, demo, examine):
    review, reviewer = complain(demo, 1, 4402), sign_in("reviewer2")
    claim(reviewer, review)
    start_escalating(reviewer)
    reviewer.get_by_role("button", name="Send to a manager").click()
    reviewer.wait_for_url("**/queue/")

    page = sign_in("manager1")
    news = page.get_by_role("link", name="reviewer2 escalated").first
    page.get_by_title("Notifications").focus()
    with page.expect_response("**/queue/"):
        page.keyboard.press("Enter")
    examine(page)
    expect(news).to_be_visible()
    page.keyboard.press("Escape")
    expect(news).to_be_hidden()
    expect(page.get_by_title("Notifications")).to_be_focused()
    demo.api("manager1").decide(review, "reject", message="Already put right.")  # Other journeys count escalations.
