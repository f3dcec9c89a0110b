"""What people do with any browser does no harm: Enter in a field, Back, and a second tab."""

import pytest
from playwright.sync_api import expect

from ..refunds import answer_checks, choose, claim
from .steps import press, release

pytestmark = pytest.mark.xdist_group("demo")


def test_enter_in_an_amount_moves_on_and_does_not_reload_the_page(sign_in, desk):
    page = sign_in("reviewer1")
    claim(page, desk.ask("habits", {"top_up": {"amount_eur": 25.5}}))
    page.evaluate("window.isTheSamePage = true")
    page.keyboard.press("e")
    page.keyboard.type("40")
    amount = page.get_by_role("textbox", name="Amount")
    expect(amount).to_have_value("40")
    amount.press("Enter")

    expect(page.locator("#preview")).to_contain_text("40")
    expect(amount).not_to_be_focused()
    assert page.evaluate("window.isTheSamePage")


def test_back_after_a_refused_decision_does_not_ask_to_resubmit(sign_in, desk):
    page = sign_in("reviewer1", refusals=[400])
    claim(page, desk.ask_to_pay("habits"))
    choose(page, "Reject")
    press(page, "Reject only")
    expect(page.locator("#problems")).to_be_visible()
    page.get_by_role("link", name="My decisions").click()
    page.wait_for_url("**/decisions/")

    # Where Chromium would ask, this fails with ERR_CACHE_MISS.
    assert page.go_back().request.method == "GET"
    expect(page.get_by_role("radio", name="Reject")).to_be_checked()


@pytest.mark.parametrize("script", [True, False])
def test_a_claim_taken_again_in_a_second_tab_serves_the_first(sign_in, desk, script):
    first = sign_in("reviewer1", java_script_enabled=script, refusals=[] if script else [409])
    review = desk.ask_to_pay("habits")
    claim(first, review)
    second = first.context.new_page()
    second.goto(first.url)
    release(second)
    claim(second, review)
    if script:
        first.evaluate("dispatchEvent(new Event('focus'))")  # Without a screen, no tab ever loses the focus.
        token = second.locator("[name=claim]").input_value()
        expect(first.locator("[name=claim]")).to_have_value(token, timeout=2000)

    answer_checks(first, "Yes", "Yes")
    choose(first, "Approve")
    press(first, "Approve only")
    if not script:  # The page could not learn of the new claim. It comes back with it, and with every answer.
        expect(first.locator("#problems")).to_contain_text("perhaps in another tab")
        press(first, "Approve only")
    expect(first.locator("#outcome")).to_be_visible()
    assert desk.decisions(review) == [{"type": "approve"}]


def test_a_second_sign_in_tab_is_not_refused(sign_in):
    first = sign_in()
    second = first.context.new_page()
    second.goto("/sign-in/")

    for page in (first, second):
        press(page, "reviewer1")
        page.wait_for_url("**/queue/")
