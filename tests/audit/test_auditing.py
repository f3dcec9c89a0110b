"""The auditor's search, sample, CSV and case page."""

import csv
import hashlib
import io
from datetime import timedelta
from enum import StrEnum

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from reviews.audit.seal import seal
from reviews.models import ActorType, Receipt, ReceiptKind
from tests.audits import as_superuser, content_of, erase, faults, write
from tests.payer import ask_to_pay, host_payer
from tests.world import refund_thread


@pytest.fixture
def auditor(world):
    return world.browser(world.auditor)


def found(auditor, **query):
    return list(auditor.get("/receipts/", query, follow=True).context["page"].rows)


def edited_refund(bank):
    thread = refund_thread(bank)
    review = bank.review(thread)
    args = review.snapshot.proposal.action.args | {"amount": "30.00"}
    return thread, bank.decide(review, "edit", args=args, message="=Half was Imogen’s own.")


@pytest.mark.slow
def test_each_filter_finds_its_receipts_without_reading_their_bytes(bank, auditor):
    thread, edit = edited_refund(bank)
    other = refund_thread(bank, "I was charged twice for invoice 4488", "CUS-0000002")
    rejection = bank.decide(bank.review(other), "reject", by=bank.other_reviewer).receipt
    long_ago = timezone.now() - timedelta(days=30)
    automatic = write("Allowed", {"type": "approve"}, kind=ReceiptKind.DECISION, by=ActorType.POLICY, at=long_ago)
    day, paid = timezone.localdate(long_ago), set(thread.receipts.all())
    searches = [
        ({"start": day, "end": day}, {automatic}),
        ({"kind": "automatic"}, {automatic}),
        ({"kind": "decision", "agent": "refunds", "policy": 1}, {edit.receipt, rejection}),
        ({"policy": 3}, set()),
        ({"reviewer": "reviewer2"}, {rejection}),
        ({"decision": "edit"}, {edit.receipt}),
        ({"customer": "cus-0000001"}, paid),
        ({"min_amount": "£30", "max_amount": "30.00", "currency": "gbp"}, paid),
        ({"outcome": "verified", "reviewer": "reviewer1"}, {edit.receipt}),
        ({"outcome": "unreported"}, set()),
        ({"kind": "controls"}, set(Receipt.objects.filter(thread=None).exclude(pk=automatic.pk))),
    ]
    for query, expected in searches:
        with CaptureQueriesContext(connection) as queries:
            assert set(found(auditor, **query)) == expected, query
        assert not [each for each in queries if '"body"' in each["sql"].partition(" WHERE ")[2]]
    assert faults() == []


def test_an_approval_that_the_agent_never_reports_on_is_not_shown_as_verified(world, auditor):
    host_payer(world)
    decision = world.decide(ask_to_pay(world, "5.00"), "approve")
    assert found(auditor, outcome="unreported", kind="decision") == [decision.receipt]
    assert "Delivered, outcome not reported" in auditor.get(f"/receipts/cases/{decision.review_id}/").text

    in_shadow = {"type": "approve", "stage": "shadow", "rule": 2}
    write("Allowed", in_shadow, kind=ReceiptKind.DECISION, by=ActorType.POLICY, review=decision.review)
    assert "the agent was told no" in auditor.get(f"/receipts/cases/{decision.review_id}/").text


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"min_amount": "1.250"}, "is ambiguous"),
        ({"start": "01/02/2030"}, "Write the date like"),
        ({"end": "9999-12-31"}, "Give a year"),
        ({"start": "2030-02-02", "end": "2030-02-01"}, "ends before it starts"),
        ({"customer": "a\0"}, "Null characters"),
        ({"sample": "1001"}, "less than or equal to 1000"),
    ],
)
def test_a_wrong_filter_is_explained(auditor, query, cause):
    reply = auditor.get("/receipts/", query)
    assert (reply.status_code, cause in reply.text) == (400, True)


def test_a_sample_can_be_drawn_again_by_anyone_whatever_is_added_later(auditor):
    receipts = [write(kind=ReceiptKind.CHECKLIST) for _ in range(20)]
    seal(now=timezone.now())
    address = auditor.get("/receipts/", {"kind": "checklist", "sample": 5, "seed": "Q3 é"}).url
    for _ in range(20):
        write(kind=ReceiptKind.CHECKLIST)
    seal(now=timezone.now())
    reply = auditor.get(address)
    ranked = sorted(receipts, key=lambda receipt: hashlib.sha256(f"Q3 é:{receipt.pk}".encode()).digest())
    assert set(reply.context["page"].rows) == set(ranked[:5])
    assert "5 of 20 matching" in reply.text


def test_the_csv_is_recorded_before_it_streams_and_holds_no_formula(bank, auditor):
    thread, edit = edited_refund(bank)
    write('=HYPERLINK("x")\n+1', thread=thread, kind=ReceiptKind.INTERVENTION)
    reply = auditor.post("/receipts/csv/", {"customer": "CUS-0000001"})
    export = Receipt.objects.get(kind="export")
    assert (export.actor, export.content["search"]) == (bank.auditor, {"customer": "CUS-0000001"})
    assert (export.thread, export.details.customer) == (None, "CUS-0000001")

    rows = list(csv.DictReader(io.StringIO(content_of(reply).decode("utf-8-sig"), newline="")))
    assert [row["id"] for row in rows] == [str(receipt.pk) for receipt in thread.receipts.order_by("at", "sequence")]
    assert [rows[0][name] for name in ("result", "by", "amount", "review")] == [
        "edit",
        "reviewer1",
        "30",
        str(edit.review),
    ]
    assert rows[-1]["summary"] == "'=HYPERLINK(\"x\")\n'+1"


def test_a_case_tells_its_story_in_order_from_the_receipts_and_outlives_erasure(bank, auditor):
    thread, edit = edited_refund(bank)
    review = edit.review
    write("A new kind", {"never_seen": ["<b>"]}, kind=StrEnum("Later", ["NOVEL"]).NOVEL, review=review)
    as_superuser("UPDATE reviews_review SET frozen = replace(frozen, 'charged twice', 'rewritten')")
    bank.reviewer.teams.clear()
    page = auditor.get(f"/receipts/cases/{review.pk}/").text
    route = next(iter(edit.receipt.content["shown"]["proposal"]["route"].values()))
    rest = page
    for text in (
        *("Version 1", route, "What the reviewer saw", "I was charged twice", "£80.00", "£30.00"),
        *(review.snapshot.checklist[0].text, "Half was Imogen", "Authority", "General"),
        *("Effect", "own report", "Outcome", "Novel", "Never seen", "&lt;b&gt;"),
    ):
        assert text in rest
        rest = rest.partition(text)[2]
    assert ("rewritten" in page, "Delivered to the agent" in page) == (False, True)

    erase(thread)
    page = auditor.get(f"/receipts/cases/{review.pk}/").text
    assert (page.count("details have been erased"), "Imogen" in page, "Verified" in page) == (5, False, True)
    assert "details have been erased" in auditor.get(f"/receipts/{edit.receipt_id}/").text
    assert "Details erased" in auditor.get("/receipts/").text
    assert found(auditor, customer="CUS-0000001") == []


def test_only_auditors_may_read_or_export(world):
    review = world.open_reviews(world.start("per_call"))[0]
    for person in (world.manager, world.admin):
        browser = world.browser(person)
        replies = [
            browser.get(f"/receipts/{path}") for path in ("", "log/", "log/key/", "incident/", f"cases/{review.pk}/")
        ]
        replies += [browser.post(f"/receipts/{path}/") for path in ("csv", "pack", "incident", "log/head")]
        assert {reply.status_code for reply in replies} == {403}
    assert "no receipt holds this" in world.browser(world.auditor).get(f"/receipts/cases/{review.pk}/").text


@pytest.mark.parametrize(("size", "cause"), [("0", "second line"), ("1,2x", "second line"), ("999999", "holds only")])
def test_a_bad_size_of_a_tree_head_is_explained_on_a_form_that_keeps_the_search(auditor, size, cause):
    page = auditor.post("/receipts/pack/", {"kind": "access", "since": size})
    assert (page.status_code, cause in page.text, f'value="{size}"' in page.text) == (400, True, True)
    assert '<input type="hidden" name="kind" value="access">' in page.text
    assert "Exported an audit pack" not in [receipt.summary for receipt in Receipt.objects.all()]
