"""Two admins at work in a browser: stale pages, password links, and a change that takes both."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.xdist_group("demo")

PASSWORD = "a long and private phrase"


def save(page):
    page.get_by_role("button", name="Save", exact=True).click()


def test_a_stale_page_shows_what_changed_and_then_saves_both_changes(demo, sign_in, examine):
    mine, theirs = sign_in("admin1", refusals=(409,)), sign_in("admin2")
    demo.command("user", "stale-tab", "--role", "reviewer", "--team", "Stale tabs")
    for page in (mine, theirs):
        page.goto("/admin/reviews/team/?q=Stale")
        page.get_by_role("link", name="Stale tabs").click()
    theirs.get_by_label("Person").first.select_option(label="stale-tab")
    theirs.get_by_label("May approve up to").first.fill("£50")
    theirs.get_by_label("Saturday").uncheck()
    save(theirs)
    expect(theirs.get_by_text("was changed successfully")).to_be_visible()

    mine.get_by_label("Daily cap").fill("12")
    save(mine)
    expect(mine.locator(".conflict")).to_contain_text("stale-tab, 50 GBP")
    expect(mine.get_by_label("Daily cap")).to_have_value("12")
    expect(mine.get_by_label("Saturday")).not_to_be_checked()
    examine(mine)
    save(mine)
    expect(mine.get_by_text("was changed successfully")).to_be_visible()


def test_a_new_admin_is_confirmed_by_a_second_and_chooses_their_own_password(demo, sign_in, examine):
    first, second = sign_in("admin1"), sign_in("admin2")
    first.goto("/admin/reviews/person/add/")
    first.get_by_label("Name").fill("ada")
    first.get_by_label("Role").select_option("service")
    expect(first.get_by_text("Granted agents")).to_be_visible()
    examine(first)
    first.get_by_label("Role").select_option("admin")
    expect(first.get_by_text("Granted agents")).to_be_hidden()
    save(first)
    expect(first.get_by_text("It takes two admins to make ada an admin")).to_be_visible()
    examine(first)

    second.goto("/admin/")
    examine(second)
    second.get_by_role("link", name="Open the request to make ada an admin").click()
    examine(second)
    second.get_by_role("button", name="Confirm").click()
    examine(second)

    ada = sign_in()
    ada.goto(second.locator(".to-copy").inner_text())
    examine(ada)
    for field in ("new_password", "again"):
        ada.locator(f"[name={field}]").fill(PASSWORD)
    ada.get_by_role("button", name="Set password").click()
    expect(ada.get_by_text("The password is set")).to_be_visible()
    examine(page := sign_in("ada", password=PASSWORD))
    page.goto("/account/")
    expect(page.get_by_text("Last issued by admin2")).to_be_visible()

    first.get_by_role("link", name="ada", exact=True).last.click()
    expect(first.get_by_role("button", name="Issue a password link")).to_be_visible()
    examine(first)
    demo.command("user", "ada", "--no-active")
