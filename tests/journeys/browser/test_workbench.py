"""The workbench shows what a stock agent saw and proposes, and is worked by keyboard."""

import re
from decimal import Decimal

import pytest
from playwright.sync_api import expect

from agents.accounts_payable.orders import Item

from ..refunds import answer_checks, choose, claim
from .desk import NEW_IBAN, send_invoice
from .steps import press

pytestmark = pytest.mark.xdist_group("demo")

PHONE = {"width": 390, "height": 844}
ASSEMBLY = Item("Weekend assembly", 1, Decimal("340.00"))
PATCH = "--- a/app.py\n+++ b/app.py\n@@ -1,2 +1,2 @@\n import os\n-DEBUG = False\n+DEBUG = True\n"
OPERATIONS = {
    "run_sql": {"database": "production", "query": "DELETE FROM orders\nWHERE status = 'draft';"},
    "edit_file": {"file_path": "config/db.yaml", "old_string": "pool:\n  size: 10", "new_string": "pool:\n  size: 40"},
    "apply_patch": {"patch": PATCH},
    "run_shell": {"command": "if true; then\n  systemctl restart 'orders'\nfi"},
}


def keys(page, *names):
    for name in names:
        page.keyboard.press(name)


def expect_picture(page, number):
    picture = page.get_by_role("img", name=f"page {number} of 2")
    expect(picture).to_have_js_property("complete", True)
    assert picture.evaluate("picture => picture.naturalWidth") > 400
    return picture


def save_replies(manager, text):
    manager.goto("/console/")
    manager.get_by_role("link", name="Saved replies").click()
    manager.get_by_label("Replies of General").fill(text)
    manager.locator("form", has_text="Replies of General").get_by_role("button", name="Save").click()
    expect(manager.get_by_text("one on each line").first).to_be_visible()


def test_a_redirected_invoice_is_seen_marked_and_rejected_by_keyboard(sign_in, demo, examine_both):
    manager, page = sign_in("manager1"), sign_in("reviewer1", viewport={"width": 1440, "height": 900})
    save_replies(manager, "Already paid.\nThe bank details differ from our record.")
    examine_both(manager)
    payment, _ = send_invoice(demo, "HOI-7001", added=(ASSEMBLY,), new_iban=NEW_IBAN)
    page.goto(f"/reviews/{payment['id']}/")
    with page.expect_navigation():
        keys(page, "c")

    paper, call = expect_picture(page, 1).bounding_box(), page.locator("#call").bounding_box()
    assert paper["x"] + paper["width"] < call["x"]
    assert call["y"] < paper["y"] < call["y"] + call["height"]
    marked = page.locator("#call .argument:has(> dd > .marks .differs)")
    expect(marked.locator("> dt")).to_have_text(["IBAN", "Total"])
    expect(marked.last).to_contain_text("Get order has £3,630.00")
    marked.first.get_by_role("link", name="Get order").click()
    expect(page.locator(":target")).to_have_text("GB41 WRNF 4027 1830 6641 92")
    expect(page.locator(":target")).to_be_in_viewport()

    keys(page, "r", "2", "r", "Tab")
    page.keyboard.type("Nothing has been paid.")
    keys(page, "Control+Enter")
    expect(page.get_by_role("button", name="Reject both and claim next")).to_be_focused()
    examine_both(page)
    with page.expect_navigation():
        keys(page, "Tab", "Enter")

    said = str(demo.api("sandbox").thread(payment["thread"], "finished")["values"])
    for words in ("The bank details differ from our record.", "Nothing has been paid.", "Nothing was paid on invoice"):
        assert words in said
    save_replies(manager, "")


def test_a_file_is_turned_zoomed_enlarged_and_downloaded(sign_in, demo, examine_both):
    page = sign_in("reviewer1")
    page.goto("/queue/?agent=accounts_payable&search=LSP-88302")
    page.get_by_role("link", name="Pay invoice").first.click()
    width = expect_picture(page, 1).bounding_box()["width"]
    page.get_by_role("link", name="Next page").click()
    expect_picture(page, 2)
    keys(page, "[")
    picture = expect_picture(page, 1)
    keys(page, "z")
    assert picture.bounding_box()["width"] > 1.5 * width
    examine_both(page)

    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.suggested_filename == "invoice-LSP-88302.pdf"
    assert download.value.path().read_bytes().startswith(b"%PDF")

    with page.expect_popup() as popup:
        page.get_by_role("link", name="Enlarge").click()
    assert expect_picture(popup.value, 1).bounding_box()["width"] > width
    examine_both(popup.value)


def test_an_approval_shows_the_tools_result_and_makes_a_repeat_a_duplicate(sign_in, demo, examine_both):
    page = sign_in("reviewer1", viewport=PHONE)
    payment, _ = send_invoice(demo, "HOI-7002")
    claim(page, payment)
    expect(page.locator("#duplicates")).to_have_count(0)
    keys(page, "y", "y", "a", "a")
    press(page, "Approve both and stay here")

    outcome = page.locator("#outcome")
    expect(outcome).to_contain_text("It is the agent’s word")
    expect(outcome.get_by_text(re.compile(r"^PAY-\d+$"))).to_be_in_viewport(ratio=1)
    examine_both(page)

    repeated = send_invoice(demo, "HOI-7002")
    page.goto(f"/reviews/{repeated[0]['id']}/")
    warning = page.locator("#duplicates p").first
    expect(warning).to_contain_text(re.compile("Possible duplicate.*It was approved", re.DOTALL))
    expect(warning.get_by_role("link")).to_have_attribute("href", f"/reviews/{payment['id']}/")
    examine_both(page)
    for review in repeated:
        demo.api("reviewer1").decide(review, "reject", message="Already paid.")


def test_two_checks_are_approved_in_five_keys_and_the_next_claim_keeps_the_filter(newcomer, desk):
    first = desk.ask_to_pay("keyed")
    desk.ask_to_pay("not-keyed")
    second = desk.ask_to_pay("keyed", "Birch & Co")
    page = newcomer
    page.goto("/queue/?agent=keyed")

    for review, presses in ((first, "nyya"), (second, "yya")):
        for key in presses:
            keys(page, key)
            page.wait_for_url(f"**/reviews/{review['id']}/*")
        expect(page.locator("#answered")).to_have_text("2 of 2")
        with page.expect_navigation():
            keys(page, "Enter")
        assert desk.decisions(review) == [{"type": "approve"}]
    expect(page).to_have_url(re.compile(r"/queue/\?agent=keyed$"))


def test_no_single_key_approves(sign_in, desk):
    page, review = sign_in("reviewer1"), desk.ask_to_pay("keyed")
    claim(page, review)
    sent = []
    page.on("request", lambda request: sent.append(request.url) if "/submit/" in request.url else None)
    keys(page, "y", "y", "a", "a", "a")
    for _ in range(5):
        page.keyboard.down("a")  # After the first, each is a repeat.
    page.keyboard.up("a")
    expect(page.locator("#saved")).to_have_text("draft saved")

    # The draft now lacks nothing but being sent.
    for key in ("Enter", "Control+Enter", "Space", "a", "y", "n", "c"):
        page.reload()
        expect(page.get_by_role("radio", name="Approve")).to_be_checked()
        keys(page, key)
        answer_checks(page, "Yes", "Yes")
    assert (sent, desk.status(review)) == ([], "open")


def test_sql_a_replacement_a_patch_and_a_command_are_shown_as_such_and_edited(sign_in, desk, examine_both):
    page, review = sign_in("reviewer1"), desk.ask("operator", OPERATIONS)
    claim(page, review)
    sql, replacement, patch, command = calls = page.locator(".call").all()
    expect(sql.locator(".arguments .keyword").first).to_contain_text("DELETE")
    assert OPERATIONS["run_sql"]["query"] in sql.locator(".arguments pre").inner_text()
    expect(replacement.locator(".arguments .removed")).to_contain_text("size: 10")
    expect(replacement.locator(".arguments .added")).to_contain_text("size: 40")
    expect(patch.locator(".arguments .added").last).to_contain_text("DEBUG = True")
    expect(command.locator(".arguments .literal").first).to_contain_text("orders")
    examine_both(page)

    edits = {
        "query": "DELETE FROM orders\nWHERE status = 'void';",
        "new_string": "pool:\n  size: 20",
        "patch": PATCH.replace("True", "None"),
        "command": "systemctl reload orders\nsystemctl status orders",
    }
    for call, (name, text) in zip(calls, edits.items(), strict=True):
        choose(call, "Edit")
        call.get_by_role("textbox", name=name.replace("_", " ")).fill(text)
        call.get_by_label("Why you changed it").fill("Safer.")
    expect(sql.locator(".preview")).to_contain_text("void")
    expect(command.locator(".preview")).to_contain_text("reload")
    answer_checks(page, "Yes", "Yes")
    examine_both(page)
    with page.expect_navigation():
        press(page, "Approve edits and stay here")

    expected = [args | dict([edit]) for args, edit in zip(OPERATIONS.values(), edits.items(), strict=True)]
    assert [decision["edited_action"]["args"] for decision in desk.decisions(review)] == expected


def test_a_wide_table_of_line_items_is_not_clipped_on_a_phone(sign_in, desk, examine_both):
    line = {
        "sku": "FIB-24C-500M-OUTDOOR-ARMOURED",
        "description": "Fibre cable, 24 core, on a 500 m drum",
        "cost_centre": "Networks and infrastructure",
        "quantity": 5,
        "price_eur": 2150.0,
        "amount_eur": 1210750.0,
    }
    review = desk.ask("buyer", {"place_order": {"supplier": "Nordlicht", "lines": [line, line | {"quantity": 40}]}})
    page = sign_in("reviewer1", viewport=PHONE)
    page.goto(f"/reviews/{review['id']}/")

    card, cells = page.locator("#call").bounding_box(), page.locator("#call td").all()
    assert len(cells) == 2 * len(line)
    for cell in cells:
        box = cell.bounding_box()
        assert card["x"] <= box["x"] < box["x"] + box["width"] <= card["x"] + card["width"]
        assert cell.evaluate("cell => cell.scrollWidth <= cell.clientWidth")
    examine_both(page)


def test_an_admin_previews_and_sets_how_an_action_is_shown(sign_in, desk, examine_both):
    desk.ask_to_pay("treasury")
    page = sign_in("admin1")
    page.goto("/admin/reviews/agent/")
    page.get_by_role("link", name="Treasury", exact=True).click()
    page.locator("a[href$='/actions/']").click()
    page.get_by_label("Title").fill("Transfer to {payee}")
    page.get_by_label("Label of payee").fill("Beneficiary")
    page.get_by_label("Order of payee").fill("9")
    press(page, "Preview")
    expect(page.locator("#preview")).to_contain_text("Transfer to Acme Ltd")
    expect(page.locator("#preview dt")).to_have_text(["Amount", "Beneficiary"])
    examine_both(page)
    press(page, "Save")
    expect(page.get_by_text("Reviews that open from now on")).to_be_visible()

    page.goto(f"/reviews/{desk.ask_to_pay('treasury', 'Birch & Co')['id']}/")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Transfer to Birch & Co")
