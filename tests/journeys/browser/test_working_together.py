"""Around a decision: questions, holds, comments, and each person's own views and preferences."""

import re

import pytest
from playwright.sync_api import expect

from ..refunds import answer_checks, choose, claim
from .steps import open_menu, press

pytestmark = pytest.mark.xdist_group("demo")


def follow_notification(page, text):
    page.reload()
    page.get_by_title("Notifications").click()
    page.locator("#notifications").get_by_role("link", name=text).first.click()


def test_the_requester_is_asked_and_answers_while_the_case_stays_claimed(sign_in, desk, examine_both):
    page, requester = sign_in("reviewer1"), sign_in("admin2")
    claim(page, desk.ask_to_pay("asker", requested_by="admin2"))
    open_menu(page, "Ask a colleague")
    page.get_by_label("Whom to ask").select_option(label="admin2, who asked for this")
    page.get_by_label("Your question").fill("Is this the March invoice?")
    examine_both(page)
    press(page, "Send the question")
    expect(page.get_by_text("You have asked admin2")).to_be_visible()

    follow_notification(requester, "reviewer1")
    expect(requester.get_by_text("Is this the March invoice?")).to_be_visible()
    requester.get_by_label("Your answer").fill("No, April’s.")
    examine_both(requester)
    press(requester, "Send your answer")
    expect(requester.get_by_text("Your answer has gone to reviewer1")).to_be_visible()

    page.reload()
    expect(page.locator("#history")).to_contain_text("No, April’s.")
    expect(page.locator("#clock")).to_contain_text("Yours for")
    open_menu(page, "More")
    page.get_by_text("Hand over", exact=True).click()
    examine_both(page)


def test_a_hold_is_listed_for_managers_and_can_be_ended(sign_in, desk, examine_both):
    page, review = sign_in("reviewer1"), desk.ask_to_pay("holder")
    claim(page, review)
    open_menu(page, "Put on hold")
    page.get_by_label("How long").select_option("For 1 day")
    page.get_by_label("Why it waits").fill("The supplier will ring back.")
    examine_both(page)
    press(page, "Hold it")
    expect(page.get_by_text("is on hold, and still yours")).to_be_visible()

    manager = sign_in("manager1")
    manager.goto("/console/")
    holds = manager.locator("section", has=manager.get_by_role("heading", name="On hold"))
    expect(holds).to_contain_text(re.compile("reviewer1 has it on hold.*The supplier will ring back", re.DOTALL))
    examine_both(manager)

    page.goto(f"/reviews/{review['id']}/")
    press(page, "Take it off hold")
    expect(page.locator("#clock")).to_contain_text("Yours for")
    manager.reload()
    expect(holds).to_have_count(0)


def test_a_comment_with_a_mention_and_a_file_reaches_a_colleague_who_saves_the_view(sign_in, desk, examine_both):
    page, review = sign_in("reviewer1"), desk.ask_to_pay("commenter")
    desk.ask_to_pay("commenter", "Birch & Co")
    claim(page, review)
    page.get_by_text("Add a comment").click()
    page.get_by_label("Comment", exact=True).fill("Have you seen this,")
    press(page, "@reviewer2")
    expect(page.get_by_label("Comment", exact=True)).to_have_value("Have you seen this, @reviewer2 ")
    picture = page.screenshot(clip={"x": 0, "y": 0, "width": 600, "height": 200})
    page.get_by_label("Attach a file").set_input_files({"name": "slip.png", "mimeType": "image/png", "buffer": picture})
    examine_both(page)
    press(page, "Post comment")
    expect(page.locator("#history").get_by_role("link", name="slip.png")).to_be_visible()

    colleague = sign_in("reviewer2")
    rows = colleague.locator("#rows tbody tr")
    colleague.get_by_role("link", name="For you").click()
    colleague.get_by_label("Agent").select_option("commenter")
    colleague.wait_for_url("**agent=commenter**")
    expect(rows).to_have_text([re.compile("Acme Ltd")])
    open_menu(colleague, "Save this view")
    colleague.get_by_label("Name", exact=True).fill("My mentions")
    examine_both(colleague)
    press(colleague, "Save")
    colleague.get_by_role("link", name="Everything").click()
    colleague.get_by_role("link", name="My mentions").click()
    expect(rows).to_have_count(1)
    press(colleague, "Delete this view")
    expect(colleague.get_by_role("link", name="My mentions")).to_have_count(0)

    follow_notification(colleague, "reviewer1 mentioned you")
    expect(colleague.locator("#history")).to_contain_text("Have you seen this, @reviewer2")
    examine_both(colleague)
    with colleague.expect_popup() as popup:
        colleague.get_by_role("link", name="slip.png").click()
    expect(popup.value.get_by_role("img", name="slip.png")).to_have_js_property("naturalWidth", 600)


def test_with_german_numbers_an_amount_is_read_and_typed_the_german_way(newcomer, desk, examine_both):
    page, review = newcomer, desk.ask_to_pay("berlin")
    page.goto("/account/")
    page.get_by_role("link", name="Change your preferences").click()
    page.get_by_label("Display name").fill("Greta Müller")
    page.get_by_label("Time zone").select_option("Europe/Berlin")
    page.get_by_label("Numbers").select_option(label="1.250,50")
    examine_both(page)
    press(page, "Save")
    expect(page.get_by_role("banner")).to_contain_text("Greta Müller")
    examine_both(page)

    claim(page, review)
    expect(page.locator(".arguments")).to_contain_text("1.800,25")
    answer_checks(page, "Yes", "Yes")
    choose(page, "Edit")
    page.get_by_role("textbox", name="Amount").fill("1.250,50")
    page.get_by_label("Why you changed it").fill("Less the credit note.")
    with page.expect_navigation():
        press(page, "Approve edit only")
    assert desk.decisions(review)[0]["edited_action"]["args"]["amount_eur"] == 1250.5
