"""Steps that the journeys on the demo share: raising a refund, reviewing it and reading the bank's ledger."""

import re
from decimal import Decimal

from playwright.sync_api import expect


def complain(stack, customer, invoice):
    """A customer writes in. Returns the review that the agent then asks for."""
    message = {"customer_id": f"CUS-{customer:07}", "message": f"I was charged twice for invoice {invoice}."}
    (review,) = stack.api("manager1").reviews(stack.api("sandbox").start("refunds", message))
    return review


def reply_to_customer(stack, review):
    return stack.api("sandbox").thread(review["thread"], "finished")["values"]["messages"][-1]["content"]


def claim(page, review):
    page.goto(f"/reviews/{review['id']}/")
    page.get_by_role("button", name="Claim this review").click()
    expect(page.locator("#decision")).to_be_visible()
    page.wait_for_load_state()


def answer_checks(page, *answers):
    """None skips a check. With no answers given, each is a yes."""
    for check, answer in zip(page.locator(".check").all(), answers or ["Yes"] * 3, strict=True):
        if answer:
            check.get_by_label(answer, exact=True).check()


def choose(page, decision):
    page.get_by_role("radio", name=decision, exact=True).check()


def refunded(page):
    """What the ledger's page says has been refunded in all. Its books must balance."""
    html = page.request.get("/sandbox/ledger/").text()
    figures = dict(re.findall(r'<dd id="([\w-]+)"[^>]*>£([^<]*)<', html))
    assert figures["difference"] == "0.00"
    return Decimal(figures["refunded"].replace(",", ""))
