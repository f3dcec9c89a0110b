"""Duplicates, earlier cases, the tool's own result, and search."""

import pytest
from django.utils import timezone
from langchain_core.tools import ToolException, tool

from reviews.domain.displays import ActionDisplay
from reviews.domain.proposals import Action, Proposal
from reviews.evidence.identity import duplicate_key
from reviews.models import BlindView, Review, ReviewKey, Unindexed
from reviews.queue.queries.queue import QueueFilter, queue
from reviews.scheduler.sweep import sweep

from ..audits import erase
from ..graphs.desk import IBAN_ON_RECORD, PAYMENT, paying, stock_agent
from ..graphs.outside import asking
from ..payer import fresh
from ..probing import claim_next, probe_from, set_team


def asked(world, **changes):
    world.host("desk", paying(PAYMENT | changes, email=None))
    return world.review(world.start("desk", {"messages": ["go"]}))


def page_of(world, review, viewer=None):
    return " ".join(world.browser(fresh(viewer or world.reviewer)).get(review.get_absolute_url()).text.split())


@pytest.mark.parametrize(
    ("changes", "is_duplicate"),
    [
        ({}, True),
        ({"iban": IBAN_ON_RECORD, "lines": []}, True),
        ({"invoice_number": "bg 2207", "supplier": "BRIGHTWATER GLASS B.V.", "total_eur": 4900}, True),
        ({"invoice_number": "BG-2208"}, False),
    ],
)
def test_the_same_invoice_again_is_a_possible_duplicate_even_with_new_bank_details(world, changes, is_duplicate):
    world.decide(first := asked(world), "approve")
    page = page_of(world, asked(world, **changes))
    assert (f"{first}</a> has the same supplier, invoice number and total. It was approved" in page) == is_duplicate
    assert ("The tool replied “sent”." in page) == is_duplicate
    assert "Earlier for this supplier" in page


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"invoice": "A-1", "reference": "Glass"}, {"invoice": "A-1", "reference": "For the glass"}),
        ({"reference": "Invoice BG-2207"}, {"reference": "Payment for BG 2207"}),
        ({}, {"currency": "EUR"}),
        ({}, {"amount": "4,900.00"}),
    ],
)
def test_a_model_may_word_the_same_payment_another_way(first, second):
    def key(changes):
        action = Action(name="pay", args={"supplier": "Acme", "amount": 4900.0} | changes)
        return duplicate_key(Proposal(title="Pay", allowed=["approve"], action=action), ActionDisplay(), "")

    assert key(first) == key(second) != key(second | {"supplier": "Brill"})


def test_the_older_of_two_is_warned_when_the_newer_is_paid_first_and_an_edit_counts_too(world):
    older, newer = asked(world), asked(world)
    assert "It is waiting to be decided too." in page_of(world, older)
    world.decide(newer, "edit", args=PAYMENT | {"total_eur": 4020.0})
    assert fresh(newer).title.endswith("€4,020.00")
    assert "same supplier and invoice number, for another amount. It was edited and approved" in page_of(world, older)
    assert "invoice number and total. It was edited and approved" in page_of(world, asked(world, total_eur=4020.0))


def test_nothing_is_said_of_another_teams_case_or_an_erased_one(world):
    world.decide(first := asked(world), "approve")
    erase(fresh(first.pause.thread))
    Review.objects.filter(pk=asked(world).pk).update(team=world.second_teams_manager.team_ids[0])
    page = page_of(world, asked(world))
    assert ("Possible duplicate" in page, "Earlier for" in page) == (False, False)


def test_a_reviewer_who_may_not_open_the_duplicate_is_still_warned(world):
    world.decide(first := asked(world), "approve", by=world.other_reviewer)
    second = asked(world)
    world.claim(second)
    set_team(claim_next_only=True)
    page = page_of(world, second)
    assert ("Another review has the same" in page, str(first) in page, "Earlier for" in page) == (True, False, False)


def test_a_blind_review_is_named_on_no_other_page_and_names_none(world):
    blind, other = asked(world), asked(world)
    BlindView.objects.create(review=blind, person=world.reviewer)
    assert str(blind) not in page_of(world, other)
    assert not {"duplicate", "differs", str(other)} & set(page_of(world, blind).replace('"', " ").split())
    assert list(queue(world.reviewer, QueueFilter(like=blind.pk))) == []


def test_a_probe_names_neither_its_source_nor_its_old_dates_and_is_no_ones_earlier_case(world, time_machine):
    time_machine.move_to("2031-03-01 10:00Z")
    source = asked(world, due="Saturday 15 March 2031, or 2031-03-15")
    world.decide(source, "approve", by=world.other_reviewer)
    probe_from(world, source, field="action.args.iban", value=IBAN_ON_RECORD, replacements={})
    time_machine.move_to("2031-04-12 11:00Z")
    real = asked(world, invoice_number="BG-3000")
    set_team(probe_percent=100)
    probe = claim_next(world.reviewer).review
    page = page_of(world, probe)
    assert (probe.is_probe, str(source) in page, "duplicate" in page) == (True, False, False)
    assert ("Saturday 26 April 2031, or 2031-04-26" in page, "March" in page) == (True, False)
    assert ("Get order</a> has" in page, str(probe) in page_of(world, asked(world))) == (True, False)
    assert str(real) not in page


def test_reviews_of_an_earlier_release_are_indexed_by_the_sweeper(world):
    world.decide(old := asked(world), "approve")
    ReviewKey.objects.all().delete()
    Review.objects.update(search=None)
    Unindexed.objects.create(review=old)
    sweep(now=timezone.now())
    assert list(queue(world.reviewer, QueueFilter(status=None, search="crane"))) == [old]
    assert ("Possible duplicate" in page_of(world, asked(world)), Unindexed.objects.count()) == (True, 0)


@pytest.mark.parametrize("mode", ["batched", "per_call"])
def test_each_approved_call_gets_its_own_tools_result_once_as_the_agents_word(world, mode):
    world.host("desk", paying(mode=mode))
    thread = world.start("desk", {"messages": ["go"]}, requested_by=world.other_reviewer)
    payment, email = world.review(thread, "Pay"), world.review(thread, "email")
    world.decide(payment, "edit", args=PAYMENT | {"total_eur": 4020.0})
    world.decide(email, "respond", message="Sent by post")
    (outcome,) = thread.receipts.filter(kind="outcome")
    assert (outcome.review, outcome.actor_type, outcome.content["data"]["result"]["paid_eur"]) == (
        payment,
        "agent",
        4020,
    )
    page = page_of(world, payment)
    for words in ("Ran, by the agent’s word", "PAY-3318", "asked for by reviewer2", "The tool did not run"):
        assert words in page


def test_a_tools_error_is_not_shown_as_a_success(world):
    @tool
    def pay() -> str:
        """Pay."""
        raise ToolException("The account is closed")

    pay.handle_tool_error = True
    world.host("payer", stock_agent([pay], [[("pay", {})]], reviewed=["pay"]))
    world.decide(review := world.review(world.start("payer", {"messages": ["go"]})), "approve")
    page = page_of(world, review)
    assert ("An error, by the agent’s word" in page, "The account is closed" in page) == (True, True)


def test_a_withdrawn_review_links_to_what_was_asked_next_even_if_that_is_another_action(world):
    @tool
    def pay() -> str:
        """Pay."""

    world.host("payer", stock_agent([pay], [[("pay", {})]], reviewed=["pay"]))
    thread = world.start("payer", {"messages": ["go"]})
    first = world.review(thread)
    world.api(world.service).post(f"threads/{thread.pk}/input/", {"input": {"messages": ["Wait"]}})
    world.host("payer", stock_agent([pay], [[], [("other", {})]], reviewed=["pay", "other"]))
    second = world.review(world.work(thread))
    assert f"{second} is what the agent asked next." in page_of(world, first)


@pytest.mark.parametrize(
    "words",
    [
        "CRANE hire",
        "bg-2207",
        "NL02 ABNA 0123",
        "nl91abna0417164300",
        "get order",
        "invoice number",
        "Müller",
        "PO-118",
    ],
)
def test_search_finds_any_word_of_the_arguments_and_the_evidence_among_reviews_and_threads(world, words):
    review = asked(world, approver='{"name": "M\\u00fcller"}')
    world.host("other", asking("Go on?"))
    world.start("other")
    assert list(queue(world.reviewer, QueueFilter(search=words))) == [review]
    threads = world.browser(world.manager).get("/threads/", {"search": words}).context["page"].rows
    assert threads == [review.pause.thread]


def test_search_reaches_past_thousands_of_other_words(world):
    review = asked(world, notes=" ".join(f"word{number}" for number in range(9_000)) + " zebra")
    assert list(queue(world.reviewer, QueueFilter(search="Zebra"))) == [review]
