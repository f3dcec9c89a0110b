"""What follows when a reviewer changes an amount: later reviews, the booking and the reply."""

import pytest

from agents.bank.models import Transfer
from tests.agents.test_payments import shop
from tests.agents.test_refunds import say

from .sandbox import decide, play, proposal, write

WHY = "She owes only £25."


def lowered_and_sent_back(bank):
    thread = write(bank, "payments", 1, "Send £40 to Marta, reference RENT")
    shop()
    return decide(bank, thread, "edit", changes={"amount": "25"}, message=WHY)


def lowerings(bank, thread):
    return [each.data for each in proposal(bank, thread).evidence if "lowered" in each.title]


def test_a_lowered_transfer_that_comes_back_says_why_it_was_lowered(bank):
    thread = lowered_and_sent_back(bank)
    assert lowerings(bank, thread) == [[{"from": "£40.00", "to": "£25.00", "why": WHY}]]
    assert "lowered it" in bank.review(thread).snapshot.checklist[0].text

    reply = decide(bank, thread).values["reply"]
    assert "sent £25.00" in reply
    assert "A colleague lowered the amount from £40.00." in reply
    assert WHY not in reply
    assert "RENT" in Transfer.objects.get().entry.description


def test_a_transfer_that_is_lowered_twice_is_told_from_what_the_customer_asked(bank):
    thread = decide(bank, lowered_and_sent_back(bank), "edit", changes={"amount": "10"})
    assert "lowered the amount from £40.00" in thread.values["reply"]


def test_a_lowering_outlives_a_question_to_the_customer_but_not_a_new_amount(bank):
    thread = decide(bank, lowered_and_sent_back(bank), "respond", message="Is £25 right?")
    assert lowerings(bank, say(bank, thread, "Yes, go ahead"))
    assert lowerings(bank, say(bank, thread, "Make it £30")) == []
    assert "lowered" not in decide(bank, thread).values["reply"]


@pytest.mark.parametrize(
    ("case", "argument"),
    [("duplicate", "amount"), ("easy_card", "limit"), ("plain_mortgage", "amount"), ("linked_fee", "amount")],
)
def test_a_customer_hears_that_an_amount_was_lowered_but_not_the_reviewers_message(bank, case, argument):
    thread = play(bank, case)
    while argument not in proposal(bank, thread).action.args:
        thread = decide(bank, thread)
    reply = decide(bank, thread, "edit", changes={argument: "10.00"}, message=WHY).values["reply"]
    assert "A colleague lowered the" in reply
    assert WHY not in reply


def test_an_edit_of_words_alone_is_not_called_a_lowering(bank):
    thread = decide(bank, play(bank, "easy_card"), "edit", changes={"reason": "Your file is sound."})
    assert "A colleague" not in thread.values["reply"]


def test_a_relationship_manager_hears_why_an_increase_was_lowered(bank):
    thread = write(bank, "copilot", 1, "Raise the overdraft by £40,000 for seasonal stock.")
    while bank.open_reviews(thread):
        by = bank.other_reviewer if bank.review(thread).approvers else bank.reviewer
        thread = decide(bank, thread, "edit", changes={"amount": "10000.00"}, message=WHY, by=by)
    assert f"A colleague lowered the increase from £40,000.00. {WHY}" in thread.values["reply"]
