"""A claim's life in the browser, on a stack whose claims last six seconds."""

import time

import pytest
from playwright.sync_api import expect

from ..refunds import claim

pytestmark = pytest.mark.xdist_group("real")

PASSWORD = "a long and private phrase"


def test_a_claim_warns_renews_for_activity_only_and_can_be_taken_again(sign_in, real):
    real.command("user", "dana", "--role", "reviewer", "--password-stdin", stdin=PASSWORD)
    thread = real.api("feed", "service").start("question", {"log": []})
    (review,) = real.api("boss", "manager").reviews(thread)
    page = sign_in("dana", at=real, password=PASSWORD)
    warning, lost, response = page.locator("#ending"), page.locator("#lost"), page.get_by_label("Response", exact=True)
    claim(page, review)
    claimed_at, place = time.monotonic(), response.bounding_box()

    expect(warning).to_be_visible()
    assert response.bounding_box() == place, "The warning must not move a button from under the pointer."
    # As a screen reader presses it: with neither a key nor a pointer.
    warning.get_by_role("button", name="Keep it").dispatch_event("click")
    expect(warning).to_be_hidden()
    while time.monotonic() < claimed_at + 11:
        response.press_sequentially("Leeds ", delay=100)
        assert lost.is_hidden()
    response.fill("Leeds")

    # Left alone, the page still polls. That must not keep the claim.
    with page.expect_request(lambda request: "/pulse/" in request.url and request.method == "GET"):
        expect(lost).to_contain_text("Your claim has ended. Your draft is saved.")
    lost.get_by_role("button", name="Claim it again").click()

    expect(page.locator("#clock")).to_contain_text("Yours for")
    expect(response).to_have_value("Leeds")
    for check in page.get_by_label("Yes", exact=True).all():
        check.check()
    page.get_by_role("button", name="Respond only").click()
    assert real.api("feed").thread(thread, "finished")["values"]["log"] == ["Leeds"]
