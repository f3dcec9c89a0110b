"""Deciding refunds in a real browser, on the demo. Each test that pays has an invoice to itself."""

from contextlib import nullcontext
from decimal import Decimal

import pytest
from playwright.sync_api import expect

from benchmarks.stack import eventually

from ..refunds import answer_checks, choose, claim, complain, refunded, reply_to_customer
from .steps import press, release

pytestmark = pytest.mark.xdist_group("demo")


def status(demo, review):
    return demo.api("manager1").get(f"reviews/{review['id']}/").json()["status"]


def tab_to(page, target):
    for _ in range(60):
        page.keyboard.press("Tab")
        if target.evaluate("element => element.contains(document.activeElement)"):
            return
    pytest.fail(f"Tab never reaches {target}")


def test_approving_pays_what_was_proposed(sign_in, demo):
    page, review = sign_in("reviewer1"), complain(demo, 2, 4488)
    before = refunded(page)
    claim(page, review)
    answer_checks(page)
    choose(page, "Approve")
    press(page, "Approve only")

    expect(page.locator("#outcome")).to_contain_text("£80.00")
    assert "£80.00" in reply_to_customer(demo, review)
    assert refunded(page) - before == 80
    page.goto("/sandbox/ledger/?kind=refund")
    expect(page.get_by_role("row").filter(has_text="4488")).to_contain_text("Kwame Adjetey £80.00")


def test_editing_refuses_an_ambiguous_amount_then_pays_the_one_typed(sign_in, demo):
    page, review = sign_in("reviewer1", refusals=[400]), complain(demo, 3, 4490)
    before = refunded(page)
    claim(page, review)
    answer_checks(page, "Yes", "Yes", "No")
    choose(page, "Edit")
    amount = page.get_by_role("textbox", name="Amount")
    amount.fill("1.250")
    page.get_by_label("Why you changed it").fill("Part was returned by hand.")
    press(page, "Approve edit only")

    expect(page.locator("#problems")).to_be_focused()
    expect(page.locator("#problems")).to_contain_text("1.250")
    page.locator("#problems").get_by_role("link", name="Amount").click()
    expect(amount).to_be_focused()
    assert status(demo, review) == "open"

    amount.fill("£1,250.5")
    expect(page.locator("#preview")).to_contain_text("£1,250.50")
    expect(page.locator("#preview")).to_contain_text("£1,850.00")
    press(page, "Approve edit only")
    assert "£1,250.50" in reply_to_customer(demo, review)
    assert refunded(page) - before == Decimal("1250.50")


def test_rejecting_needs_a_reason_but_no_checklist_and_pays_nothing(sign_in, demo):
    page, review = sign_in("reviewer1", refusals=[400]), complain(demo, 1, 4402)
    before = refunded(page)
    claim(page, review)
    choose(page, "Reject")
    press(page, "Reject only")
    expect(page.locator("#problems").get_by_role("listitem")).to_have_count(1)
    page.get_by_label("Why you reject it").fill("The second charge is for another account.")
    press(page, "Reject only")

    expect(page.locator("#outcome")).to_be_visible()
    assert "for another account" in str(demo.api("sandbox").thread(review["thread"], "finished")["values"])
    assert refunded(page) == before


def test_responding_sends_the_words_to_the_customer_and_pays_nothing(sign_in, demo):
    page, review = sign_in("reviewer1"), complain(demo, 1, 4402)
    before = refunded(page)
    claim(page, review)
    answer_checks(page)
    choose(page, "Respond")
    page.get_by_label("Response", exact=True).fill("Which card did you pay with?")
    press(page, "Respond only")

    assert "Which card did you pay with?" in reply_to_customer(demo, review)
    assert refunded(page) == before


def test_a_refund_can_be_approved_by_keyboard_alone(sign_in, demo):
    page, review = sign_in("reviewer2"), complain(demo, 7, 4499)
    before = refunded(page)
    page.goto(f"/reviews/{review['id']}/")
    tab_to(page, page.get_by_role("button", name="Claim this review"))
    with page.expect_navigation():
        page.keyboard.press("Enter")
    for group in [page.locator("#type"), *page.locator(".check").all()]:
        tab_to(page, group)
        page.keyboard.press("Space")
    tab_to(page, page.get_by_role("button", name="Approve only"))
    page.keyboard.press("Enter")

    assert "£640.00" in reply_to_customer(demo, review)
    assert refunded(page) - before == 640


@pytest.mark.parametrize("script", [True, False])
def test_enter_in_a_field_never_decides(sign_in, demo, script):
    page, review = sign_in("reviewer1", java_script_enabled=script), complain(demo, 1, 4402)
    claim(page, review)
    answer_checks(page)
    choose(page, "Edit")
    page.get_by_label("Why you changed it").fill("Half.")
    amount = page.get_by_role("textbox", name="Amount")
    amount.fill("40")
    for field in (amount, page.get_by_role("radio", name="Edit")):
        # Only a page without script is sent, and then as a draft.
        with nullcontext() if script else page.expect_navigation():
            field.press("Enter")
        expect(amount).to_have_value("40")
        assert status(demo, review) == "open"
    release(page)


def test_a_skipped_check_turns_red_and_stops_the_decision(sign_in, demo):
    page, review = sign_in("reviewer1", refusals=[400]), complain(demo, 1, 4402)
    claim(page, review)
    answer_checks(page, None, "Yes", None)
    skipped, _, not_reached = page.locator(".check").all()

    expect(skipped.get_by_text("Answer this check")).to_be_visible()
    expect(not_reached.get_by_text("Answer this check")).to_be_hidden()
    red, green, blue = skipped.evaluate("row => getComputedStyle(row).backgroundColor.match(/\\d+/g).map(Number)")
    assert red > max(green, blue)

    choose(page, "Approve")
    press(page, "Approve only")
    expect(page.locator("#problems").get_by_role("listitem")).to_have_count(2)
    assert status(demo, review) == "open"
    release(page)


def test_a_no_blocks_approval_until_it_is_changed(sign_in, demo):
    page = sign_in("reviewer1")
    claim(page, complain(demo, 1, 4402))
    answer_checks(page, "Yes", "No", "Yes")
    choose(page, "Approve")

    expect(page.get_by_text("cannot be approved as it stands")).to_be_visible()
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    answer_checks(page)
    expect(page.get_by_role("button", name="Approve only")).to_be_visible()
    release(page)


def test_a_draft_survives_a_reload(sign_in, demo):
    page = sign_in("reviewer1")
    claim(page, complain(demo, 1, 4402))
    answer_checks(page, "Yes", "No", None)
    choose(page, "Reject")
    page.get_by_label("Why you reject it").fill("Half a thought")
    expect(page.locator("#saved")).to_contain_text("draft saved")
    page.reload()

    expect(page.get_by_label("Why you reject it")).to_have_value("Half a thought")
    expect(page.locator("#answered")).to_have_text("2 of 3")
    release(page)


def test_the_last_words_are_saved_when_the_reviewer_leaves_at_once(sign_in, demo):
    page, review = sign_in("reviewer1"), complain(demo, 1, 4402)
    claim(page, review)
    choose(page, "Reject")
    page.get_by_label("Why you reject it").fill("Typed on the way out")
    page.goto("/queue/")

    assert eventually(lambda: "Typed on the way out" in page.request.get(f"/reviews/{review['id']}/").text())
    page.goto(f"/reviews/{review['id']}/")
    release(page)


def test_a_double_click_pays_once(sign_in, demo):
    page, review = sign_in("reviewer1"), complain(demo, 9, 4504)
    before = refunded(page)
    claim(page, review)
    answer_checks(page)
    choose(page, "Approve")
    with page.expect_request("**/submit/") as sent:
        page.get_by_role("button", name="Approve only").dblclick()
    assert "£24.00" in reply_to_customer(demo, review)

    # The page swallows the second click, so send the form again as a page without script would.
    assert page.request.post(sent.value.url, form=sent.value.post_data_json).ok
    assert refunded(page) - before == 24


def test_a_refund_can_be_approved_without_javascript(sign_in, demo):
    page, review = sign_in("reviewer1", java_script_enabled=False), complain(demo, 4, 4493)
    before = refunded(page)
    claim(page, review)
    answer_checks(page)
    choose(page, "Approve")
    press(page, "Approve only")

    expect(page.locator("#outcome")).to_be_visible()
    assert "£48.00" in reply_to_customer(demo, review)
    assert refunded(page) - before == 48
