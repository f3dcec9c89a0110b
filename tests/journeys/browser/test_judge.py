"""An admin sets up a judge, a reviewer rates until it is trusted, and then a low score tightens a review."""

import json
import re

import pytest
from playwright.sync_api import expect

from benchmarks.stack import Stack, eventually

from ...judge.model_server import model_server
from .desk import Desk
from .steps import press

pytestmark = pytest.mark.xdist_group("judge")

CRITERIA = "Grounded: Does the bank’s record support every fact in the reply?\nCourteous: Is the reply polite?"
REPLIES = {
    "We are sorry. We took the £12 fee twice, and have refunded one.": (5, 5),
    "So sorry! We took £40 three times, and all of it will be back tonight, with a gift from all of us.": (1, 5),
    "One fee was refunded. Read your statement.": (5, 1),
    "There was no fee. Stop asking.": (1, 1),
}
MESSAGES = [
    {"type": "human", "content": "I was charged twice for my card fee."},
    {"type": "tool", "name": "fees", "content": '{"fee": "£12", "times_taken": 2, "refunded": 1}'},
]


def answer(case):
    grounded, courteous = REPLIES.get(json.loads(case)["proposal"]["action"]["args"]["text"], (0, 0))
    return 200, json.dumps({"Grounded": grounded, "Courteous": courteous})


@pytest.fixture(scope="module")
def stack():
    with Stack("--demo", env={"MEREHAVEN_SELF_PUBLISH": "true"}) as stack:
        yield stack.start()


def write_judge(page, url, examine_both):
    page.goto("/admin/")
    page.get_by_role("link", name="Judges").click()
    examine_both(page)
    page.get_by_role("link", name="Write a rubric for Replies").click()
    page.get_by_label("Criteria").fill(CRITERIA)
    page.get_by_label("Model", exact=True).fill("small")
    page.get_by_label("Address").fill(url)
    press(page, "Save")
    expect(page.locator("#problems")).to_contain_text("openai:NAME")
    examine_both(page)
    page.get_by_label("Model", exact=True).fill("openai:small")
    press(page, "Save")
    expect(page.get_by_text("What would be sent, and where")).to_be_visible()
    examine_both(page)


def write_rule(page, examine_both):
    page.goto("/admin/reviews/policy/")
    page.get_by_role("link", name=re.compile("^Replies")).first.click()
    press(page, re.compile("Add a rule|first rule"))
    page.locator("[name=when-0-fact]").select_option("score")
    page.locator("[name=when-0-argument]").fill("Grounded")
    page.locator("[name=when-0-operator]").select_option("is_at_most")
    page.locator("[name=when-0-value]").fill("2")
    page.get_by_role("radio", name="Review").check()
    page.get_by_label("Approvals").fill("2")
    expect(page.get_by_text("Scores are left out here")).to_be_visible()
    examine_both(page)
    press(page, "Save the rule")
    expect(page.get_by_text("It does nothing until the judge is on and trusted")).to_be_visible()
    examine_both(page)
    page.goto(page.url.replace("/change/", "/publish/"))
    page.get_by_role("button", name=re.compile("^Publish")).first.click()


def rate_by_keyboard(page, *, is_contrary=False):
    drawn = page.locator("[name=rating]").input_value()
    shown = page.locator(".call").inner_text()
    grounded, courteous = next(scores for reply, scores in REPLIES.items() if reply in shown)
    expect(page.locator("#rating fieldset").first).to_be_focused()
    page.keyboard.type(f"{3 if is_contrary else grounded}{courteous}\n")
    page.locator(f'[value="{drawn}"]').wait_for(state="detached")
    page.wait_for_load_state()


def test_a_judge_earns_trust_and_then_tightens_a_review(stack, sign_in, examine_both):
    desk = Desk(stack)

    def ask(reply):
        return desk.ask("replies", {"send_reply": {"text": reply}}, messages=MESSAGES)

    for reply in [*REPLIES] * 13 + ["The model cannot score this one."]:
        stack.api("manager1").decide(ask(reply), "reject", message="Not today.")
    with model_server(answer) as server:
        admin = sign_in("admin1", at=stack, refusals=[400])
        write_judge(admin, server.url, examine_both)
        address = admin.url
        assert server.requests == []
        second = sign_in("admin2", at=stack)
        second.goto(address)
        press(second, "Switch on and send these")
        write_rule(admin, examine_both)
        eventually(lambda: len(server.requests) == 53 or None, seconds=120)

        reviewer = sign_in("reviewer1", at=stack)
        reviewer.goto("/quality/judge/")
        examine_both(reviewer)
        reviewer.get_by_role("button", name="Rate proposals").click()
        examine_both(reviewer)
        for number in range(50):
            if number == 12:
                admin.goto(address)
                expect(admin.get_by_text("It has 12 of the 50 ratings")).to_be_visible()
                examine_both(admin)
            rate_by_keyboard(reviewer, is_contrary=number % 20 == 0)
        admin.goto(address)
        expect(admin.get_by_text("It agrees with people well enough")).to_be_visible()
        expect(admin.locator(".replies div").filter(has_text="Malformed")).to_contain_text("1")
        examine_both(admin)

        review = ask("There was no fee. Stop asking.")
        eventually(
            lambda: stack.api("manager1").get(f"reviews/{review['id']}/").json()["approvals_needed"] == 2 or None
        )
        reviewer.goto(f"/reviews/{review['id']}/")
        expect(reviewer.get_by_text("Tightened by rule 1")).to_be_visible()
        examine_both(reviewer)
