"""The admin's and the manager's journeys."""

import json

import pytest
from playwright.sync_api import expect

from benchmarks.stack import eventually

from ...receivers import webhook_receiver
from ..refunds import answer_checks, choose, claim, complain, refunded
from .steps import start_escalating

pytestmark = pytest.mark.xdist_group("demo")


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).first.click()
    page.wait_for_load_state()


def open_agent(page, link):
    page.goto("/admin/reviews/agent/")
    page.get_by_role("row", name="Per call").get_by_role("link", name=link).click()


def write_rule(page, *conditions, then):
    for row, (fact, test, value) in enumerate(conditions):
        page.locator(f"#id_when-{row}-fact").select_option(label=fact)
        page.locator(f"#id_when-{row}-operator").select_option(label=test)
        page.locator(f"#id_when-{row}-value").fill(value)
    page.get_by_role("radio", name=then).check()


def test_a_threshold_set_in_the_admin_governs_an_untouched_graph(sign_in, demo, examine):
    author, second = sign_in("admin1", refusals=[400]), sign_in("admin2", color_scheme="dark")
    open_agent(author, "Version 1")
    press(author, "Start a draft")
    press(author, "Edit amounts", "link")
    for name, value in {"action": "credit", "argument": "amount", "currency": "gbp"}.items():
        author.locator(f"#id_amounts-0-{name}").fill(value)
    examine(author)
    press(author, "Save")
    press(author, "Add a rule", "link")
    write_rule(author, ("Action", "is", "credit"), ("Amount", "is at most", "150"), then="Allow")
    press(author, "Save the rule")
    expect(author.locator("#problems")).to_contain_text("needs a currency")
    examine(author)
    author.locator("#id_when-1-value").fill("£150")
    press(author, "Save the rule")
    press(author, "Add a rule", "link")
    write_rule(author, ("Action", "is", "credit"), then="Review")
    author.get_by_label("Approvals").fill("2")
    press(author, "Save the rule")
    expect(author.locator(".rules b")).to_have_text(
        ["Credits up to £150: allow", "Credits: review by 2 people", "Anything else: review"]
    )
    examine(author)

    def publish():
        press(author, "Backtest and publish", "link")
        expect(author.get_by_text("another admin must publish it")).to_be_visible()
        second.goto(author.url)
        examine(second)
        second.get_by_role("button", name="Publish as version").click()
        expect(second.get_by_text("In force", exact=True)).to_be_visible()

    publish()
    open_agent(author, "Assisted")
    author.get_by_label("Their value a day").fill("£1,000")
    author.get_by_label("Why").fill("Small credits are always approved.")
    press(author, "Ask a second admin")
    second.goto("/queue/")
    second.get_by_title("Notifications").click()
    second.get_by_role("link", name="asks for a second admin").click()
    examine(second)
    press(second, "Confirm the promotion")

    service, manager = demo.api("sandbox"), demo.api("manager1")

    def credit():
        """The graph asks to credit 120, and to send a text. Returns its thread and the credit's review, if open."""
        thread = service.start("per_call", {"messages": ["Please credit me"]})
        reviews = {review["action"]["name"]: review for review in manager.reviews(thread)}
        demo.api("reviewer1").decide(reviews["text_customer"], "reject", message="Not yet")
        return thread, reviews.get("credit")

    thread, review = credit()
    assert (review, "credited 120.0" in json.dumps(service.thread(thread, "finished"))) == (None, True)

    open_agent(author, "Version 2")
    press(author, "Start a draft")
    press(author, "Edit rule 1", "link")
    author.locator("#id_when-1-value").fill("£100")
    press(author, "Save the rule")
    publish()
    thread, review = credit()
    assert demo.api("reviewer1").decide(review, "approve")["final"] is False
    page = sign_in("reviewer2")
    claim(page, review)
    expect(page.get_by_text("1 of 2 approvals")).to_be_visible()
    answer_checks(page, "Yes", "Yes")
    choose(page, "Approve")
    examine(page)
    press(page, "Approve only")
    assert "credited 120.0" in json.dumps(service.thread(thread, "finished"))


def test_a_manager_handles_an_escalation_and_stops_an_agent(sign_in, demo, examine):
    admin, manager, reviewer = sign_in("admin1"), sign_in("manager1"), sign_in("reviewer1")
    demo.command("user", "manager1", "--role", "manager", "--email", "manager1@bank.test")
    review = complain(demo, 1, 4402)
    with webhook_receiver() as hook:
        admin.goto("/admin/reviews/address/add/")
        admin.get_by_label("Name").fill("Operations")
        admin.get_by_label("Kind").select_option("webhook")
        admin.get_by_label("Send to").fill(hook.url)
        admin.get_by_label("Review escalated").check()
        examine(admin)
        press(admin, "Save")
        claim(reviewer, review)
        start_escalating(reviewer)
        reviewer.get_by_label("Note for the managers").fill("The dates look odd.")
        press(reviewer, "Send to a manager")
        link = f"{demo.url}/reviews/{review['id']}/"
        assert json.loads(eventually(lambda: hook.received)[0][1])["data"]["url"] == link
        assert link in eventually(lambda: demo.mailbox.received)[0].get_content()

    press(manager, "Console", "link")
    expect(manager.locator(".escalation")).to_contain_text("The dates look odd.")
    examine(manager)
    press(manager, "Reassign several", "link")
    manager.get_by_label("Choose all on this page").check()
    manager.get_by_label("Reason").fill("They are fine.")
    manager.get_by_label("Give it to").select_option(label="reviewer2")
    examine(manager)
    press(manager, "Reassign")
    press(manager, "People", "link")
    press(manager, "Mark reviewer2 away")
    examine(manager)
    assert demo.api("manager1").get(f"reviews/{review['id']}/").json()["assignee"] is None
    manager.reload()
    press(manager, "Mark reviewer2 back")

    def throw(row, summary, button):
        manager.goto("/console/agents/")
        row.locator("summary", has_text=summary).click()
        row.locator("details[open]").get_by_label("Reason").fill("Checking the ledger.")
        press(manager, button)

    before = refunded(manager)
    throw(manager.get_by_role("row", name="Refunds"), "Stop", "Stop now")
    examine(manager)
    demo.api("manager1").decide(review, "reject", message="Already put right.")
    reviewer.goto(link)
    expect(reviewer.locator("#outcome header")).to_contain_text("Held")
    throw(manager.locator("#stop-all .line", has_text="Refunds"), "Lift the stop", "Lift it now")
    expect(reviewer.locator("#outcome header")).to_contain_text("Delivered")
    assert refunded(manager) == before


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_admins_lists_and_forms_pass_axe(sign_in, axe, scheme):
    page = sign_in("admin1", color_scheme=scheme)
    for path in ("", "reviews/agent/", "reviews/policy/", "reviews/checklist/add/", "reviews/team/"):
        page.goto(f"/admin/{path}")
        assert axe(page) == [], path
    press(page, "General", "link")
    assert axe(page) == []
    page.set_viewport_size({"width": 390, "height": 844})
    assert page.locator(".form-row").evaluate_all("rows => rows.every(row => row.scrollWidth <= row.clientWidth + 1)")
