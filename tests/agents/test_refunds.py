"""The refunds agent, and paying exactly once."""

import signal
import subprocess
import sys
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

import pytest
from django.db import DatabaseError, transaction
from django.db.models import Sum
from django.utils import timezone

from agents.bank import ledger
from agents.bank.models import Customer, Entry, Outage, Posting
from reviews.domain.errors import ClaimLost, Invalid
from reviews.models import Alarm, Review, Thread
from reviews.queue.claim import claim
from reviews.queue.decide import decide
from reviews.scheduler.sweep import sweep
from reviews.threads.start import add_input
from tests.world import at_once, refund_thread, refunds_paid

ARGS = {"invoice": "4471", "customer": "CUS-0000001"}


def fail(service, times):
    Outage.objects.create(customer_id="CUS-0000001", service=service, failures_left=times)


def say(bank, thread, message, **more):
    add_input(thread_id=thread.pk, value={"message": message, **more}, by=bank.service, now=timezone.now())
    return bank.work(thread)


@pytest.mark.parametrize(
    ("kind", "fields", "paid", "told"),
    [
        ("approve", {}, ["80.00"], "refunded £80.00 on invoice 4471"),
        ("edit", {"args": ARGS | {"amount": "£40.5"}}, ["40.50"], "refunded £40.50"),
        ("edit", {"args": ARGS | {"amount": 160}}, ["160.00"], "refunded £160.00"),
        ("reject", {"message": "Looks like fraud."}, [], "not making a refund"),
        ("respond", {"message": "Which card was it?"}, [], "Which card was it?"),
    ],
)
def test_each_decision_moves_the_right_money(bank, kind, fields, paid, told):
    account = Customer.objects.get(pk="CUS-0000001").account.pk
    before, thread = ledger.balance(account), refund_thread(bank)

    bank.decide(bank.review(thread), kind, **fields)

    values = bank.work(thread).values
    assert (refunds_paid(), ledger.balance(account) - before) == (paid, sum(map(Decimal, paid)))
    assert told in values["reply"]
    assert "fraud" not in values["reply"]
    assert values["approval"]["message"].endswith(fields.get("message", ""))
    assert Posting.objects.aggregate(total=Sum("amount"))["total"] == 0
    assert not Alarm.objects.exists()


@pytest.mark.parametrize(
    ("args", "fault"),
    [
        ({"amount": "160.01"}, "£160.01 is more than the £160.00 allowed"),
        ({"amount": "1.250"}, "Amount: “1.250” is ambiguous"),
        ({"amount": -5}, "more than zero"),
        ({"amount": "80"}, "Nothing has changed"),
        ({"amount": "5", "invoice": "4402"}, "Invoice cannot be changed"),
        ({"amount": "5", "to": "me"}, "To is not part of this action"),
    ],
)
def test_an_edit_outside_the_schema_is_refused(bank, args, fault):
    with pytest.raises(Invalid, match=fault):
        bank.decide(bank.review(refund_thread(bank)), "edit", args=ARGS | args)


@pytest.mark.parametrize(
    ("customer", "message", "reply"),
    [
        (5, "Why was I charged twice on invoice 4495?", "£7.20 is for the rest of the month after you moved"),
        (1, "I want a refund of invoice 4338", "it was collected once"),
        (1, "What is the status of my refund for invoice 4471?", "refunded nothing so far"),
        (1, "I was charged twice", "Which one invoice"),
        (1, "Charged twice on invoice 9999", "Which one invoice"),
        (1, "Charged twice on invoice 4488", "Which one invoice"),
        (1, "Charged twice on invoices 4471 and 4402", "Which one invoice"),
        (1, "You charged me £4471 twice", "Which one invoice"),
        (1, "Lovely weather", "I can help with charges"),
        (99, "Charged twice on invoice 4471", "cannot find an account"),
    ],
)
def test_what_needs_no_refund_is_answered_without_a_review(bank, customer, message, reply):
    thread = refund_thread(bank, message, f"CUS-{customer:07}")
    assert (thread.status, Review.objects.count()) == ("finished", 0)
    assert reply in thread.values["reply"]


@pytest.mark.parametrize(
    ("customer", "message", "why", "amount"),
    [
        (4, "Charged three times on invoice 4493. Refund £500!", "Invoice 4493 was overpaid", 48),
        (6, "A second charge on invoice 4497", "The records conflict", None),
        (10, "Invoice 4011 was taken twice", "Outside the refund window", None),
    ],
)
def test_the_records_and_not_the_message_decide_what_is_proposed(bank, customer, message, why, amount):
    review = bank.review(refund_thread(bank, message, f"CUS-{customer:07}"))
    assert (review.why, review.amount) == (why, amount)


@pytest.mark.parametrize("service", ["account", "charges", "policy", "plans"])
@pytest.mark.parametrize(("times", "why"), [(1, "Invoice 4471 was overpaid"), (2, "A lookup failed twice")])
def test_a_lookup_escalates_only_when_it_fails_twice(bank, service, times, why):
    fail(service, times)
    assert bank.review(refund_thread(bank)).why == why


def test_the_customer_can_answer_the_question_about_the_invoice(bank):
    thread = say(bank, refund_thread(bank, "I was charged twice"), "4402")
    assert bank.review(thread).snapshot.proposal.action.args["invoice"] == "4402"


def test_later_input_cannot_switch_the_customer(bank):
    thread = say(bank, refund_thread(bank, "Hello"), "Charged twice on invoice 4488", customer_id="CUS-0000002")
    assert "cannot find an account" in thread.values["reply"]


def test_a_confirmed_duplicate_is_remembered_in_other_threads(bank):
    bank.decide(bank.review(refund_thread(bank)), "approve")
    assert "already refunded £80.00" in refund_thread(bank).values["reply"]
    proposal = bank.review(refund_thread(bank, "Invoice 4402 was charged twice too")).snapshot.proposal
    (memory,) = [piece for piece in proposal.evidence if piece.title == "Earlier duplicates"]
    assert (proposal.risk, memory.data[0]["invoice"]) == ("medium", "4471")


def test_two_threads_about_one_duplicate_pay_it_once(bank):
    first, second = refund_thread(bank), refund_thread(bank)
    for thread in (first, second):
        bank.decide(bank.review(thread), "approve")
    assert refunds_paid() == ["80.00"]
    assert "this refund was not paid" in bank.work(second).values["reply"]


def test_an_unreadable_ledger_is_reconciled_and_never_reported_as_verified(bank):
    thread = refund_thread(bank)
    fail("readback", 6)
    bank.decide(bank.review(thread), "approve")
    assert "cannot yet confirm" in bank.work(thread).values["reply"]
    assert Alarm.objects.get().kind == "unverified_outcome"

    finding = {"finding": "It was carried out as approved", "basis": "The ledger"}
    bank.decide(bank.review(thread, "Reconcile the refund of £80.00"), "respond", value=finding)

    assert "A colleague has checked, and found that your refund was paid" in bank.work(thread).values["reply"]
    assert refunds_paid() == ["80.00"]


@pytest.mark.parametrize(
    ("service", "paid", "told"), [("refund", [], "nothing was paid"), ("refund_reply", ["80.00"], "refunded £80.00")]
)
def test_readback_settles_a_timeout(bank, service, paid, told):
    thread = refund_thread(bank)
    fail(service, 1)
    bank.decide(bank.review(thread), "approve")
    assert told in bank.work(thread).values["reply"]
    assert (refunds_paid(), Alarm.objects.count()) == (paid, 0)


def approval(bank, review, held, *, now=None):
    submission = bank.submission(review, "approve")
    return lambda: decide(
        review_id=review.pk, token=held.token, submission=submission, by=held.person, now=now or timezone.now()
    )


def test_a_double_click_and_a_late_duplicate_pay_once(bank):
    review = bank.review(refund_thread(bank))
    click = approval(bank, review, bank.claim(review))

    results = at_once(click, click)
    bank.work()
    results.append(click())
    bank.work()

    assert sorted(is_new for _, is_new in results) == [False, False, True]
    assert (len({decision.pk for decision, _ in results}), refunds_paid()) == (1, ["80.00"])


def test_an_expired_claim_cannot_add_a_second_refund(bank):
    review = bank.review(refund_thread(bank))
    expired, later = bank.claim(review), timezone.now() + timedelta(minutes=11)
    fresh = claim(review_id=review.pk, by=bank.other_reviewer, now=later)

    with pytest.raises(ClaimLost, match="reviewer2 has"):
        approval(bank, review, expired, now=later)()
    approval(bank, review, fresh, now=later)()
    bank.work()

    assert refunds_paid() == ["80.00"]


DYING_WORKER = """
import os
from agents.bank import billing
from reviews.threads.advance import advance
pay = billing.refund
billing.refund = lambda *args, **kwargs: (pay(*args, **kwargs), os.kill(os.getpid(), 9))
advance(thread_id="{}")
"""


@pytest.mark.slow
def test_a_worker_killed_between_payment_and_checkpoint_pays_once(bank):
    thread = refund_thread(bank)
    review = bank.review(thread)
    bank.decide(review, "approve", deliver=False)
    manage = Path(__file__).parents[2] / "manage.py"

    worker = subprocess.run(
        [sys.executable, manage, "shell", "-c", DYING_WORKER.format(thread.pk)], capture_output=True
    )
    assert (worker.returncode, refunds_paid(), thread.pauses.get().status) == (-signal.SIGKILL, ["80.00"], "delivering")

    sweep(now=timezone.now())  # It frees the dead worker's lease.
    assert (bank.work(thread).status, refunds_paid()) == ("finished", ["80.00"])
    assert [receipt.kind for receipt in review.receipts.order_by("sequence")] == [
        "decision",
        "delivery",
        "effect",
        "outcome",
    ]


def test_the_bank_refuses_an_entry_that_does_not_balance(bank):
    with pytest.raises(DatabaseError, match="does not balance"), transaction.atomic():
        Posting.objects.create(entry=Entry.objects.first(), account_id=ledger.FEES, amount=1)


@pytest.mark.parametrize(("said", "is_offered"), [("I lost my job.", True), ("Thank you.", False)])
def test_version_2_offers_support_to_a_customer_in_hardship(bank, said, is_offered):
    thread = refund_thread(bank, f"I was charged twice for invoice 4471. {said}", run=False)
    Thread.objects.update(version="2")
    bank.decide(bank.review(bank.work(thread)), "approve")
    assert ("extra support" in bank.work(thread).values["reply"]) == is_offered
