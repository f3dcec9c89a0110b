"""Saving a draft in the browser when the server fails."""

import pytest
from playwright.sync_api import expect

from ..refunds import choose, claim, complain
from .steps import release

pytestmark = pytest.mark.xdist_group("demo")


def test_a_failed_autosave_is_shown_and_tried_again_and_keeps_a_comment_too(sign_in, demo, examine):
    page, review = sign_in("reviewer1", refusals=[503]), complain(demo, 1, 4402)
    claim(page, review)
    page.route("**/draft/", lambda route: route.fulfill(status=503))
    choose(page, "Reject")
    page.get_by_label("Why you reject it").fill("Half a thought")
    page.get_by_text("Add a comment").click()
    page.get_by_label("Comment", exact=True).fill("Not posted yet")
    expect(page.locator("#unsaved")).to_contain_text("Trying again")
    examine(page)

    page.unroute("**/draft/")
    expect(page.locator("#saved")).to_have_text("draft saved")
    expect(page.locator("#unsaved")).to_be_hidden()
    page.reload()
    expect(page.get_by_label("Why you reject it")).to_have_value("Half a thought")
    release(page)
    page.goto(f"/reviews/{review['id']}/")
    expect(page.get_by_label("Comment", exact=True)).to_have_value("Not posted yet")

    # Without a claim too.
    with page.expect_response("**/draft/"):
        page.get_by_label("Comment", exact=True).fill("Changed since")
    page.reload()
    expect(page.get_by_label("Comment", exact=True)).to_have_value("Changed since")
