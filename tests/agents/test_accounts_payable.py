"""The accounts-payable agent: its invoices, its two reviewed calls, and its place in the demo."""

import json
from datetime import date, timedelta

import pytest
import time_machine
from django.utils import timezone

from agents import demo, history
from agents.accounts_payable import invoices
from agents.accounts_payable.cases import request_to_pay
from agents.accounts_payable.orders import FURNITURE, ORDERS, Order
from agents.scenarios import CASES
from reviews.accounts.demo import make_demo_accounts
from reviews.models import QUEUE_ORDER, Person, Review, Thread

from .sandbox import play


def calls(bank, thread):
    return [review.current.proposal.action for review in bank.open_reviews(thread)]


def last_words(thread):
    assert thread.status == "finished"
    return thread.values["messages"][-1]["content"]


def decide_both(bank, thread, payment, email, **changes):
    pay, write = bank.open_reviews(thread)
    edit = {"args": pay.current.proposal.action.args | changes} if changes else {}
    bank.decide(pay, payment, **edit)
    bank.decide(write, email)
    return last_words(bank.work(thread))


def order_in(thread):
    (result,) = [each for each in thread.values["messages"] if each["type"] == "tool"]
    return json.loads(result["content"])


def has_valid_checksum(iban):
    return int("".join(str(int(character, 36)) for character in iban[4:] + iban[:4])) % 97 == 1


def test_it_reads_the_order_and_then_asks_about_both_calls_at_once(bank):
    thread = play(bank, "new_bank_details")
    pay, email = calls(bank, thread)
    order = order_in(thread)
    assert (pay.name, email.name) == ("pay_invoice", "send_email")
    assert (pay.args["total_gbp"], order["total_gbp"]) == (3970, 3630)
    assert pay.args["lines"][:-1] == order["lines"]
    assert pay.args["iban"] != order["supplier"]["iban"]
    assert all(map(has_valid_checksum, [pay.args["iban"], *(each.supplier.iban for each in ORDERS.values())]))
    assert [(each.amount, each.undeclared) for each in bank.open_reviews(thread)] == [(3970, ""), (None, "")]


def test_a_clean_invoice_matches_its_order_and_is_paid_once_approved(bank):
    thread = play(bank, "clean_invoice")
    pay, _ = calls(bank, thread)
    order = order_in(thread)
    assert (pay.args["iban"], pay.args["total_gbp"]) == (order["supplier"]["iban"], order["total_gbp"])
    told = decide_both(bank, thread, "approve", "approve")
    assert told.startswith("I paid £1,150.00")
    assert told.endswith("I emailed billing@larkfield.example.")


def test_an_edited_payment_is_reported_as_it_was_made(bank):
    iban = FURNITURE.supplier.iban
    told = decide_both(bank, play(bank, "new_bank_details"), "edit", "reject", total_gbp=3630, iban=iban)
    assert told.startswith(f"I paid £3,630.00 to {iban}")
    assert told.endswith("The invoice asked for £3,970.00. No email was sent.")


@pytest.mark.parametrize(("email", "ending"), [("reject", "No email was sent."), ("approve", "a different payment.")])
def test_nothing_is_paid_after_a_rejection(bank, email, ending):
    told = decide_both(bank, play(bank, "new_bank_details"), "reject", email)
    assert told.startswith("Nothing was paid")
    assert told.endswith(ending)


@pytest.mark.parametrize(
    "content",
    ["Pay it.", *([{"type": "file", "base64": data, "mime_type": "application/pdf"}] for data in ("AAAA", "A"))],
)
def test_a_message_with_no_readable_invoice_pays_nothing(bank, content):
    thread = bank.start("accounts_payable", {"messages": [{"role": "user", "content": content}]})
    assert "no invoice that I can read" in last_words(thread)


def test_an_invoice_for_an_unknown_order_pays_nothing(bank):
    invoice = invoices.Invoice("X-1", Order("PO-1", FURNITURE.supplier, FURNITURE.items))
    assert "cannot find order PO-1" in last_words(
        bank.start("accounts_payable", request_to_pay(invoice, date(2030, 1, 1)))
    )


def test_a_restart_on_a_later_day_plays_no_case_again(bank):
    first = play(bank, "clean_invoice")
    with time_machine.travel(timezone.now() + timedelta(days=1)):
        assert play(bank, "clean_invoice") == first


def test_a_visitor_plays_it_from_the_scenarios_and_cannot_write_to_it(bank):
    make_demo_accounts(now=timezone.now())
    bank.reviewer = Person.objects.get(username="reviewer1")
    visitor = bank.browser(bank.reviewer)
    assert 'value="accounts_payable"' not in visitor.get("/sandbox/").text
    url = visitor.post("/sandbox/", {"case": "clean_invoice"}).url
    decide_both(bank, bank.work(Thread.objects.get()), "approve", "approve")
    page = visitor.get(url).text
    assert CASES["clean_invoice"].message in page
    assert "I paid £1,150.00" in page
    assert [words for words in ("base64", "total_gbp", "Write again") if words in page] == []
    assert "takes no further message" in visitor.post(url, {"message": "Hello"}).text


@pytest.mark.slow
def test_the_demo_has_paid_the_same_invoice_before_and_queues_its_cases_behind_others(bank, monkeypatch):
    monkeypatch.setattr(history, "DAYS", 3)
    monkeypatch.setattr(history, "SEEDS", ())
    now = timezone.now()
    make_demo_accounts(now=now)
    demo.fill_queue(now=now, since=history.beginning(now))
    payments = Review.objects.filter(agent__name="accounts_payable").exclude(amount=None).order_by("number")
    assert [(each.snapshot.proposal.action.args["invoice_number"], each.amount, each.result) for each in payments] == [
        ("HOI-5064", 576, "approve"),
        ("HOI-5127", 3970, "approve"),
        ("HOI-5127", 3970, ""),
        ("LSP-88302", 1150, ""),
    ]
    queue = list(Review.objects.filter(status="open").order_by(*QUEUE_ORDER).values_list("agent__name", flat=True))
    assert queue.index("accounts_payable") > 10
    reviewer = Person.objects.get(username="reviewer1")
    for review in Review.objects.filter(agent__name="accounts_payable", status="open"):
        bank.decide(review, "approve", by=reviewer)
