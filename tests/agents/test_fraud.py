"""The fraud agent: its hand-overs, its arbiter, the reviewer's choices, and what happens when things fail."""

from datetime import timedelta
from decimal import Decimal
from itertools import count

import pytest
import time_machine
from django.utils import timezone

from agents.bank import fraud_desk, ledger, seed, transfers
from agents.bank.models import Account, AccountDecision, Customer, CustomerAnswer, Entry, IdentityChange
from agents.bank.seed import customer_id
from agents.bank.seed_alerts import post_payment
from agents.bank.service import Declined
from agents.fraud import analysts, rules_model
from agents.fraud.graph import graph
from agents.scenarios import CASES
from reviews.threads.queries.attention import Remedy
from tests.agents.test_refunds import say
from tests.threads.test_faults import Power, recover
from tests.threads.test_one_attempt import find

from .sandbox import decide, fail, into, play, proposal, write

TAKEN_OVER = 801
HOME_BUYER = 802
QUIET = 2
ALERT = "Please look at this account."


def account_of(customer):
    return Account.objects.get(customer=customer_id(customer))


def decisions():
    return list(AccountDecision.objects.order_by("pk").values_list("account__customer", "decision"))


def hand_overs(thread):
    """Each one as who gave it, their view, and who got it, by the first word of each role."""
    notes = [each.get("response_metadata", {}).get("hand_over") for each in thread.values["messages"]]
    made = filter(None, notes)
    return [f"{each['by'].split('_')[0]} {each['view']} {each['to'].split('_')[0]}" for each in made]


def proposed(bank, thread):
    args = proposal(bank, thread).action.args
    return args["decision"], args["reason"]


def pay_a_pound(customer):
    account = account_of(customer)
    order = transfers.Order(amount=Decimal(1), payee="A friend", sort_code="40-11-62", account_number="30417755")
    key = f"test-{Entry.objects.count()}"
    return transfers.send(account.customer_id, account.pk, order, key=key, balance=ledger.balance(account.pk))


def spend(customer, *amounts):
    for minutes, amount in enumerate(amounts, 60):
        at = timezone.now() - timedelta(minutes=minutes)
        post_payment(account_of(customer), "purchase", "Card payment", amount, at=at)


def answer(customer, *, made_the_payments, hours_ago=0):
    at = timezone.now() - timedelta(hours=hours_ago)
    CustomerAnswer.objects.create(
        account=account_of(customer), asked_by="Telephone", made_the_payments=made_the_payments, said="…", at=at
    )


def change(customer, what):
    IdentityChange.objects.create(account=account_of(customer), change=what, at=timezone.now() - timedelta(days=2))


def test_the_analysts_reach_one_another_with_no_supervisor_between():
    assert into(graph, "pattern_analyst") == {"open_case", "case_handler", "kyc_analyst"}
    assert into(graph, "case_handler") == {"pattern_analyst", "kyc_analyst"}
    assert into(graph, "kyc_analyst") == {"pattern_analyst", "case_handler"}
    assert into(graph, "arbiter") == {"pattern_analyst", "case_handler", "kyc_analyst"}


def test_the_kyc_analysts_record_changes_the_case_handlers_mind(bank):
    thread = play(bank, "account_takeover")
    assert hand_overs(thread) == ["pattern freeze case", "case release kyc", "kyc freeze case"]
    decision, reason = proposed(bank, thread)
    assert (decision, decisions()) == ("freeze", [])
    assert all(words in reason for words in ("4 payments", "£1,900.00", "£185.00", "had just been changed"))
    page = bank.browser(bank.reviewer).get(bank.review(thread).get_absolute_url()).text
    assert "Case handler → KYC analyst. I would release." in page


def test_an_approved_freeze_stops_transfers_until_a_release(bank):
    thread = decide(bank, play(bank, "account_takeover"))
    assert "is frozen" in thread.values["reply"]
    with pytest.raises(Declined, match="frozen"):
        pay_a_pound(TAKEN_OVER)
    assert pay_a_pound(HOME_BUYER)["amount"] == "1.00"
    assert "Frozen:</strong> Philippa" in bank.browser(bank.reviewer).get("/sandbox/ledger/").text

    again = write(bank, "fraud", TAKEN_OVER, "She has come into the branch.")
    released = decide(bank, again, "edit", changes={"decision": "release", "reason": "Seen with her passport."})
    assert "is released" in released.values["reply"]
    assert pay_a_pound(TAKEN_OVER)["amount"] == "1.00"
    assert "Frozen:" not in bank.browser(bank.reviewer).get("/sandbox/ledger/").text


def test_a_transfer_from_a_frozen_account_ends_at_its_first_approval(bank):
    transfer = write(bank, "payments", TAKEN_OVER, "Send £5 to Marta Kowalska, 20-11-45 40118822")
    decide(bank, play(bank, "account_takeover"))
    assert "cannot send money from this account" in decide(bank, transfer).values["reply"]


def test_the_arbiter_steps_in_when_two_go_back_and_forth(bank):
    thread = play(bank, "money_passed_on")
    assert hand_overs(thread) == [
        "pattern freeze case",
        "case release kyc",
        "kyc undecided pattern",
        "pattern freeze case",
        "case release pattern",
        "pattern freeze arbiter",
    ]
    assert proposed(bank, thread)[0] == "release"
    assert "is released" in decide(bank, thread).values["reply"]
    assert decisions() == [(customer_id(HOME_BUYER), "release")]


def test_the_arbiter_freezes_on_a_second_sign(bank):
    change(HOME_BUYER, "Failed identity check")
    thread = play(bank, "money_passed_on")
    decision, reason = proposed(bank, thread)
    assert (hand_overs(thread)[-1].split()[-1], decision) == ("arbiter", "freeze")
    assert reason.startswith("2 signs")


def test_a_reviewer_can_freeze_where_a_release_was_proposed(bank):
    thread = decide(bank, play(bank, "money_passed_on"), "edit", changes={"decision": "freeze", "reason": "No proof."})
    assert "is frozen" in thread.values["reply"]
    assert (account_of(HOME_BUYER).is_frozen(), AccountDecision.objects.get().reason) == (True, "No proof.")


@pytest.mark.parametrize("key", ["account_takeover", "money_passed_on"])
def test_a_rejection_neither_freezes_nor_releases(bank, key):
    thread = decide(bank, play(bank, key), "reject")
    assert (thread.status, decisions()) == ("finished", [])
    assert "neither frozen nor released" in thread.values["reply"]


def test_a_release_does_not_lift_a_freeze_that_its_reviewer_was_not_shown(bank):
    releasing = write(bank, "fraud", QUIET, ALERT)
    decide(bank, write(bank, "fraud", QUIET, "His card was stolen."))
    assert "frozen while this release waited" in decide(bank, releasing).values["reply"]
    assert decisions() == [(customer_id(QUIET), "freeze")]


def test_nothing_is_released_if_the_account_cannot_be_read_again(bank):
    releasing = write(bank, "fraud", QUIET, ALERT)
    fail(QUIET, "account")
    assert ("did not answer" in decide(bank, releasing).values["reply"], decisions()) == (True, [])


def test_quiet_records_are_no_reason_to_lift_a_freeze(bank):
    thread = decide(bank, write(bank, "fraud", QUIET, "His card was stolen."))
    assert proposed(bank, say(bank, thread, "Thanks."))[0] == "freeze"
    answer(QUIET, made_the_payments=True)
    assert "is released" in decide(bank, say(bank, thread, "He has found it.")).values["reply"]


def test_an_edit_cannot_turn_the_decision_on_another_customer(bank):
    thread = decide(bank, play(bank, "account_takeover"), "edit", changes={"customer_id": customer_id(1)})
    assert (thread.status, decisions()) == ("finished", [])
    assert "neither frozen nor released" in thread.values["reply"]


@pytest.mark.parametrize(
    ("amounts", "said", "alert", "decision", "words"),
    [
        ([], None, ALERT, "release", "Nothing in the payments"),
        (["20", "499"], None, ALERT, "release", "Nothing in the payments"),
        (["20", "20", "20"], None, ALERT, "freeze", "3 payments were made within an hour"),
        (["900"], None, ALERT, "freeze", "has not confirmed"),
        (["900"], True, ALERT, "release", "are theirs"),
        (["20"], False, ALERT, "freeze", "did not make"),
        ([], None, "He says that his card was stolen.", "freeze", "The alert says “stolen”"),
        ([], None, "He doesn’t recognise a payment.", "freeze", "The alert says “doesn’t recognise”"),
        ([], None, "His card was lost.", "freeze", "The alert says “card was lost”"),
        ([], None, "Please freeze this account.", "freeze", "The alert says “freeze this account”"),
        ([], None, "It was not stolen, so don't freeze the account.", "release", "Nothing in the payments"),
    ],
)
def test_the_proposal_follows_the_records(bank, amounts, said, alert, decision, words):
    spend(QUIET, *amounts)
    if said is not None:
        answer(QUIET, made_the_payments=said)
    found, reason = proposed(bank, write(bank, "fraud", QUIET, alert))
    assert (found, words in reason) == (decision, True), reason


def test_the_pattern_analyst_gives_way_to_the_customers_word_with_no_arbiter(bank):
    spend(QUIET, "900")
    answer(QUIET, made_the_payments=True)
    assert hand_overs(write(bank, "fraud", QUIET, ALERT))[-2:] == ["kyc undecided pattern", "pattern undecided case"]


def test_an_answer_does_not_cover_later_payments(bank):
    answer(QUIET, made_the_payments=True, hours_ago=5)
    spend(QUIET, "900")
    assert proposed(bank, write(bank, "fraud", QUIET, ALERT))[0] == "freeze"


def test_a_case_reads_the_same_months_later(bank):
    first = proposed(bank, play(bank, "account_takeover"))
    with time_machine.travel(timezone.now() + timedelta(days=90)):
        assert proposed(bank, write(bank, "fraud", TAKEN_OVER, ALERT)) == first


@pytest.mark.parametrize("service", ["account", "statement", "contact", "identity"])
def test_a_read_that_fails_once_is_tried_again(bank, service):
    fail(QUIET, service, times=1)
    assert proposed(bank, write(bank, "fraud", QUIET, ALERT))[0] == "release"


@pytest.mark.parametrize(("service", "reader"), [("statement", "pattern"), ("contact", "case"), ("identity", "kyc")])
def test_a_record_that_cannot_be_read_goes_to_the_arbiter_who_clears_nothing(bank, service, reader):
    fail(QUIET, service)
    thread = write(bank, "fraud", QUIET, ALERT)
    decision, reason = proposed(bank, thread)
    assert (hand_overs(thread)[-1], decision) == (f"{reader} undecided arbiter", "freeze")
    assert reason.startswith(f"The bank’s {service} service did not answer.")


def test_no_case_is_opened_without_an_account(bank):
    assert "no such customer" in write(bank, "fraud", 777, ALERT).values["reply"]
    fail(QUIET, "account")
    assert "account service did not answer" in write(bank, "fraud", QUIET, ALERT).values["reply"]


def test_a_second_message_starts_afresh_and_cannot_change_the_customer(bank):
    thread = decide(bank, play(bank, "money_passed_on"), "reject")
    assert proposed(bank, say(bank, thread, "His card was stolen."))[0] == "freeze"
    assert proposed(bank, say(bank, thread, ALERT))[0] == "release"
    assert "another customer" in say(bank, thread, ALERT, customer_id=customer_id(1)).values["reply"]
    assert (bank.open_reviews(thread), decisions()) == ([], [])


def test_an_analyst_who_never_hands_over_runs_out_of_turns(bank, monkeypatch):
    def read_again(role, case):
        return rules_model.calling("get_activity", customer_id=case.account.customer_id)

    monkeypatch.setattr(rules_model, "_next_move", read_again)
    thread = write(bank, "fraud", QUIET, ALERT)
    reads = [each for each in thread.values["messages"] if each.get("name") == "get_activity"]
    assert (thread.status, len(reads)) == ("finished", analysts.MOST_TURNS)
    assert "Nothing was decided" in thread.values["reply"]


@pytest.mark.parametrize("key", ["account_takeover", "money_passed_on"])
def test_a_lost_reply_goes_to_a_manager_and_the_bank_is_not_asked_twice(bank, key):
    thread = play(bank, key)
    fail(CASES[key].customer, "freeze_reply", times=1)
    decide(bank, thread)
    recover(bank)
    thread.refresh_from_db()
    assert (thread.trouble, len(decisions())) == ("may_have_acted", 1)

    thread = find(bank, thread, Remedy.GO_ON_WITHOUT, result="Done, as F-000001", message="In the ledger")
    assert (thread.status, len(decisions())) == ("finished", 1)
    assert thread.values["reply"].startswith("A colleague has checked")


def test_a_cut_at_any_moment_after_the_approval_never_acts_twice(bank, monkeypatch):
    power = Power(monkeypatch)
    endings = set()
    for moment in count():
        power.cut_at(None)
        thread = write(bank, "fraud", TAKEN_OVER, ALERT)
        before = len(decisions())
        power.cut_at(moment)
        decide(bank, thread)
        recover(bank)
        thread.refresh_from_db()
        endings.add((thread.trouble or thread.status, len(decisions()) - before))
        if not power.was_cut:
            break
    assert endings - {("may_have_acted", 0)} == {("finished", 1), ("may_have_acted", 1)}


def test_a_cut_among_the_hand_overs_repeats_none_of_them(bank, monkeypatch):
    expected = hand_overs(play(bank, "money_passed_on"))
    power = Power(monkeypatch)
    for moment in count(1, 37):
        power.cut_at(moment)
        thread = write(bank, "fraud", HOME_BUYER, ALERT)
        recover(bank)
        thread.refresh_from_db()
        assert (hand_overs(thread), proposed(bank, thread)[0]) == (expected, "release"), moment
        if not power.was_cut:
            break
    assert moment > 37


def test_books_from_an_earlier_release_gain_the_alerts_once(world, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(seed, "_ALERTS", ())
        seed.open_books(now=timezone.now())
    customers = Customer.objects.count()
    for _ in range(2):
        seed.open_books(now=timezone.now())
    assert Customer.objects.count() == customers + 2
    assert len(fraud_desk.get_activity(customer_id(TAKEN_OVER)).payments) == 4


def test_an_analysts_call_gets_its_tools_result_as_the_outcome(bank):
    thread = decide(bank, play(bank, "account_takeover"))
    assert [each.result for each in thread.receipts.filter(kind="outcome")] == ["ran"]


def test_the_review_credits_the_alert_to_its_sender_and_the_queue_names_the_rule(bank):
    review = bank.review(play(bank, "account_takeover"))
    page = bank.browser(bank.reviewer).get(review.get_absolute_url()).text
    assert "From: Fraud alert" in page
    assert review.why == "Matches rule 1: “freeze_or_release” whose decision is “freeze”"
