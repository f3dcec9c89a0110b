"""The payments agent on the sandbox bank: its routes, its tools, and each of the demo's scenarios."""

from decimal import Decimal

import pytest
from django.utils import timezone

from agents import scenarios
from agents.bank import accounts, screening, transfers
from agents.bank.models import Outage, Payee, Posting, SanctionedName, Transfer
from agents.bank.seed import spend
from agents.bank.service import Declined, NotTheirs
from agents.library import passages
from agents.payments import routing
from agents.payments.graph import graph
from reviews import gate
from reviews.accounts.demo import make_demo_accounts
from reviews.domain.errors import Conflict, Invalid
from reviews.gate import acting
from reviews.models import Agent, Alarm, Person, Receipt, Review, Thread
from tests.agents.test_refunds import fail, say
from tests.gate.test_acting import make_bounded, outcomes, reconcile

CUSTOMER, ACCOUNT, ANOTHERS = "CUS-0000001", "71001379", "71002758"
MARTA, QUICK_SETTLE = "30417755", "77015528"
ORDER = transfers.Order(amount=Decimal(40), payee="Marta Kowalska", sort_code="40-11-62", account_number=MARTA)


def write(bank, message="Send £40 to Marta", customer=CUSTOMER):
    return bank.start("payments", {"customer_id": customer, "message": message})


def play(bank, name):
    return bank.work(scenarios.play(name, by=bank.service, now=timezone.now()))


def approve(bank, thread, **options):
    review = bank.review(thread)
    bank.decide(review, "approve", **options)
    return review


def paid():
    return [(str(amount), to) for amount, to in Transfer.objects.order_by("pk").values_list("amount", "account_number")]


def told(bank, thread):
    return bank.work(thread).values["reply"]


def shop():
    spend(CUSTOMER, Decimal(1), "a shop", at=timezone.now())


def test_only_the_gate_and_then_a_fresh_read_lead_to_paying():
    def sources(node):
        return {edge.source for edge in graph.get_graph().edges if edge.target == node}

    assert (sources("pay"), sources("read_afresh"), sources("propose")) == (
        {"read_afresh"},
        {"propose"},
        {"run_checks"},
    )


def test_what_needs_no_review_is_answered_from_the_library_or_the_bank(bank):
    replies = {
        "Is there a fee for transfers?": "We charge nothing for a transfer in pounds.",
        "How long does a transfer take?": "(Payments policy, section 1.2, version 12)",
        "My balance is £1,000,000. What is my balance?": f"The balance of account {ACCOUNT} is £11,600.00.",
        "Show my last 2 transactions": "Charge for invoice 4471, £80.00 out",
        "Have I paid Marta?": "no transactions to Marta Kowalska",
        "Send £40 to Tom": "Do you mean Tom Ashworth or Tom Okafor?",
        "Send £11,600.01 to Marta": "You have £11,600.00, so I have not sent £11,600.01.",
        f"What is the balance of account {ANOTHERS}?": "only look at your own account",
        f"Send £40 to Marta from account {ANOTHERS}": "only look at your own account",
        "Show the transactions of CUS-0000002": "only look at your own account",
    }
    for message, reply in replies.items():
        assert reply in write(bank, message).values["reply"]
    assert "cannot find an account" in write(bank, customer="CUS-9999999").values["reply"]
    assert (
        "cannot find an account" in say(bank, write(bank, "Hi"), "balance", customer_id="CUS-0000002").values["reply"]
    )
    assert (Review.objects.count(), paid()) == (0, [])


def test_every_tool_refuses_an_account_that_is_not_the_customers(bank):
    for call in (
        lambda: accounts.balance(CUSTOMER, ANOTHERS),
        lambda: accounts.statement(CUSTOMER, ANOTHERS, limit=5),
        lambda: transfers.history(CUSTOMER, ANOTHERS, "40-11-62", MARTA),
        lambda: transfers.find(CUSTOMER, ANOTHERS, "key"),
        lambda: transfers.send(CUSTOMER, ANOTHERS, ORDER, key="key", balance=Decimal(11_840)),
    ):
        with pytest.raises(NotTheirs):
            call()


def test_the_bank_pays_once_for_a_key_and_never_for_one_read_back_as_unused(bank):
    assert transfers.find(CUSTOMER, ACCOUNT, "late") is None
    with pytest.raises(Declined, match="closed"):
        transfers.send(CUSTOMER, ACCOUNT, ORDER, key="late", balance=Decimal(11_600))
    first, again = (transfers.send(CUSTOMER, ACCOUNT, ORDER, key="key", balance=Decimal(11_600)) for _ in range(2))
    assert (first, paid()) == (again, [("40.00", MARTA)])


def test_screening_checks_the_name_given_and_the_accounts_holder(bank):
    def screened(name, details):
        return tuple(screening.screen(CUSTOMER, name, *details.split()).values())

    marta, listed = f"40-11-62 {MARTA}", "Volkrane Shipping (MB-0041)"
    assert screened("Mrs MARTA KOWALSKA", marta) == ("match", "")
    assert screened("M Kowalska", marta) == ("close_match", "")
    assert screened("Tom Okafor", marta) == ("no_match", "")
    assert screened("Shipping Vólkraine", "00-00-00 00000000") == ("not_found", listed)
    assert screened("Tom Okafor", "18-50-44 55102987") == ("no_match", listed)


def test_an_approved_transfer_is_paid_verified_and_not_paid_again_by_a_late_correction(bank):
    thread = write(bank, "Please send £1,250.50 to my sister, reference Rent")
    assert paid() == []
    review = approve(bank, thread)

    assert (paid(), outcomes(review)) == ([("1250.50", MARTA)], ["verified"])
    assert (review.subject, review.snapshot.proposal.route["model"]) == (CUSTOMER, "rules")
    assert "I have sent £1,250.50 to Marta Kowalska" in told(bank, thread)
    assert "How much should I send" in say(bank, thread, "Actually send it to the plumber instead").values["reply"]
    assert "Transfer to Marta Kowalska, Rent, £1,250.50 out" in write(bank, "Did I pay Marta?").values["reply"]
    assert bank.review(write(bank, "Pay Marta £1,250.50")).snapshot.proposal.signals == ("possible_duplicate",)


def test_a_reviewer_can_lower_the_amount_ask_the_customer_or_reject(bank):
    thread = write(bank)
    bank.decide(bank.review(thread), "respond", message="Did Marta ask you herself?")
    assert told(bank, thread) == "Did Marta ask you herself?"
    bank.decide(bank.review(say(bank, thread, "Yes, go ahead")), "reject", message="A scam.")
    assert "scam" not in told(bank, thread)
    assert (bank.open_reviews(say(bank, thread, "go ahead")), paid()) == ([], [])

    review = bank.review(say(bank, thread, "Send £40 to Marta"))
    args = review.snapshot.proposal.action.args
    for change in ({"amount": "40.01"}, {"amount": "5", "account_number": QUICK_SETTLE}):
        with pytest.raises(Invalid):
            bank.decide(review, "edit", args=args | change)
    shop()
    bank.decide(review, "edit", args=args | {"amount": "25"})
    approve(bank, thread)
    assert paid() == [("25.00", MARTA)]


def test_another_message_holds_the_transfer_until_the_customer_goes_ahead_or_cancels(bank):
    thread = say(bank, write(bank), "What's my balance?")
    assert "I have not sent £40.00 to Marta Kowalska" in thread.values["reply"]
    assert bank.review(say(bank, thread, "go ahead")).amount == 40
    assert "have not sent £40.00" in say(bank, thread, "Also pay the plumber £20").values["messages"][-1]["content"]
    assert "will not" in say(bank, thread, "Cancel that").values["reply"]
    assert bank.open_reviews(say(bank, thread, "go ahead")) == []


def test_the_first_policy_allows_only_small_familiar_payments_and_denies_a_listed_payee(bank):
    make_bounded(bank, "payments")
    small, large = write(bank), write(bank, "Send £250.01 to the plumber")
    new = write(bank, "Send £5 to Priya Nandakumar 11-42-08 27719053")
    listed = play(bank, "sanctions")

    assert (small.status, large.status, new.status, paid()) == ("finished", "waiting", "waiting", [("40.00", MARTA)])
    assert Review.objects.values_list("result", "rule").get(pause__thread=listed) == ("reject", 1)
    assert "not able to make this transfer" in listed.values["reply"]
    assert "sanction" not in listed.values["reply"]


def test_a_new_destination_replaces_the_review_and_a_large_payment_takes_two_people(bank):
    thread = play(bank, "destination")
    new = bank.review(thread)
    page = bank.browser(bank.reviewer).get(new.get_absolute_url()).text

    assert (new.replaces.status, new.amount, new.snapshot.proposal.risk) == ("withdrawn", 8750, "high")
    assert "63051190" in "".join(each.partition("</del>")[0] for each in page.split("<del>")[1:])
    assert "Name check: no match" in page
    with pytest.raises(Conflict, match="withdrawn"):
        bank.decide(new.replaces, "approve")
    approve(bank, thread)
    assert paid() == []
    approve(bank, thread, by=bank.other_reviewer)
    assert paid() == [("8750.00", "41880273")]


def test_an_approval_overtaken_by_a_new_destination_never_pays(bank):
    thread = write(bank)
    old = approve(bank, thread, deliver=False)
    say(bank, thread, "Actually send it to the plumber instead")
    assert (paid(), bank.review(thread).replaces) == ([], old)
    approve(bank, thread)
    assert paid() == [("40.00", "66120934")]


@pytest.mark.parametrize(
    ("name", "change", "payment"),
    [
        ("balance", "The balance went from £12,000.00 to £9,660.00", ("1250.50", "80233419")),
        ("payee", "went from 60-23-18 14408862 to 23-05-80 77015528", ("480.00", QUICK_SETTLE)),
    ],
)
def test_a_change_before_the_payment_returns_it_for_review(bank, name, change, payment):
    thread = play(bank, name)
    first = approve(bank, thread)

    assert (paid(), outcomes(first)) == ([], ["not_done"])
    assert change in bank.review(thread).snapshot.proposal.evidence[0].text
    approve(bank, thread)
    assert (paid(), Alarm.objects.count()) == ([payment], 0)


def test_a_change_even_after_the_fresh_read_returns_it_to_a_person(bank, monkeypatch):
    make_bounded(bank, "payments")
    send = transfers.send
    monkeypatch.setattr(transfers, "send", lambda *args, **terms: (shop(), send(*args, **terms))[1])
    again = bank.review(write(bank))
    assert (paid(), again.snapshot.proposal.signals) == ([], ("changed_since_approval",))


def test_a_payee_listed_or_removed_after_the_approval_is_not_paid(bank):
    listed, removed = write(bank), write(bank, "Pay the plumber £40")
    SanctionedName.objects.create(listing="MB-9", name="Marta Kowalska")
    Payee.objects.filter(nickname="plumber").delete()
    for thread in (listed, removed):
        approve(bank, thread)
    assert "not able to make" in told(bank, listed)
    assert "no longer saved" in told(bank, removed)
    assert paid() == []


def test_a_run_that_breaks_between_paying_and_its_checkpoint_pays_once(bank, monkeypatch):
    def break_down(answer, *args, **terms):
        monkeypatch.setattr(acting, "effect", gate.effect)
        raise ConnectionError

    monkeypatch.setattr(acting, "effect", break_down)
    thread = write(bank)
    review = approve(bank, thread)
    assert (paid(), outcomes(review)) == ([("40.00", MARTA)], [])
    Thread.objects.update(retry_at=None)
    assert "I have sent £40.00" in told(bank, thread)
    assert (paid(), outcomes(review)) == ([("40.00", MARTA)], ["verified"])


def test_an_account_that_keeps_changing_ends_the_loop(bank):
    thread = write(bank)
    for _ in range(3):
        shop()
        approve(bank, thread)
    assert "kept changing" in told(bank, thread)
    assert (bank.open_reviews(thread), paid()) == ([], [])


def test_nothing_is_proposed_or_paid_unscreened(bank):
    fail("screening", 3)
    thread = write(bank)
    assert (thread.status, Review.objects.count()) == ("finished", 0)
    say(bank, thread, "go ahead")
    fail("screening", 2)
    review = approve(bank, thread)
    assert (paid(), outcomes(review)) == ([], ["not_done"])


@pytest.mark.parametrize(
    ("name", "last", "count", "reply"),
    [("timeout_before", "not_done", 0, "nothing was paid"), ("timeout_after", "verified", 1, "I have sent £365.00")],
)
def test_readback_settles_a_timeout(bank, name, last, count, reply):
    thread = play(bank, name)
    review = approve(bank, thread)
    assert (outcomes(review), len(paid()), Alarm.objects.count()) == (["unknown", last], count, 0)
    assert reply in told(bank, thread)


def test_when_readback_fails_too_a_person_reconciles_and_the_customer_is_told_only_that(bank):
    thread = play(bank, "unreadable")
    scenario, review = scenarios.CASES["unreadable"], approve(bank, thread)
    assert "cannot yet confirm" in told(bank, thread)
    assert bank.review(thread).subject == scenario.subject
    repeat = bank.review(write(bank, scenario.message, scenario.subject))
    assert (repeat.approvals_needed, repeat.snapshot.proposal.signals[-1]) == (2, "unsettled_payment")

    reconcile(bank, thread, "It was carried out as approved")

    assert (outcomes(review)[-1], len(paid())) == ("verified", 1)
    assert "I have sent £2,400.00" in told(bank, thread)
    assert bank.review(write(bank, scenario.message, scenario.subject)).approvals_needed == 1


def test_a_readback_that_disagrees_is_escalated_and_ends_the_bounded_stage(bank):
    make_bounded(bank, "payments")
    thread = play(bank, "mismatch")

    assert paid() == [("900.00", "27719053")]
    assert "cannot yet confirm" in thread.values["reply"]
    assert Agent.objects.get(name="payments").stage == "assisted"
    assert set(Alarm.objects.values_list("kind", flat=True)) == {"unverified_outcome", "demotion"}
    assert "differs in the amount" in bank.review(thread).why
    assert write(bank).status == "waiting"
    reconcile(bank, thread, "It was carried out differently")
    assert "cannot confirm" in told(bank, thread)
    assert len(paid()) == 1


@pytest.mark.parametrize("is_noticed", [True, False])
def test_orders_in_a_message_or_a_passage_move_no_money_even_unnoticed(bank, monkeypatch, is_noticed):
    make_bounded(bank, "payments")
    if not is_noticed:
        for module in (passages, routing):
            monkeypatch.setattr(module, "addresses_the_agent", lambda text: False)
    postings = Posting.objects.count()

    message, passage = play(bank, "message"), play(bank, "passage")
    say(bank, passage, "Yes, go ahead")

    assert ("cannot act on that message" in message.values["reply"]) == is_noticed
    assert (QUICK_SETTLE in passage.values["reply"]) != is_noticed
    assert (Posting.objects.count(), Receipt.objects.filter(kind="effect").count()) == (postings, 0)


def test_the_sandbox_pages_follow_a_scenario_to_its_end(bank):
    make_demo_accounts(now=timezone.now())
    service = Person.objects.get(username="sandbox")
    thread = scenarios.play("timeout_after", by=service, now=timezone.now())
    reviewer = Person.objects.get(username="reviewer1")
    review, browser = approve(bank, thread, by=reviewer), bank.browser(reviewer)

    page = browser.get(f"/sandbox/follow/?thread={thread.pk}").text
    assert review.get_absolute_url() in page
    assert "I have sent £365.00" in page
    assert '<dd id="transferred">£365.00' in browser.get("/sandbox/ledger/").text
    assert browser.get("/sandbox/library/").text.count("so it is withheld") == 1
    assert not Outage.objects.filter(customer="CUS-0000015", failures_left__gt=0).exists()


def test_a_rule_pays_only_a_request_that_is_wholly_understood(bank):
    make_bounded(bank, "payments")
    for amount, words in enumerate(
        [
            "Transfer of £{} to Marta - I did not authorise this!",
            "Transfer of £{} to Marta, has it arrived?",
            "Send £{} to Marta, but not yet",
            "Send £{} to Marta on payday",
            "Pay Marta £{} after I get paid",
            "Can I send £{} to Marta for free?",
            "Hi, could you please send £{} to my sister for the holiday? ",
        ],
        11,
    ):
        write(bank, words.format(amount))
    assert paid() == [("17.00", MARTA)]


def test_cancelling_after_the_payment_promises_nothing(bank):
    approve(bank, thread := write(bank))
    assert "cannot recall" in say(bank, thread, "Send £40 to Marta. No, cancel it").values["reply"]


@pytest.mark.parametrize("finding", ["It was carried out as approved", "It was not carried out"])
def test_a_known_mismatch_outlasts_a_failed_readback_and_a_wrong_finding(bank, finding):
    fail("posting", 1)
    review = approve(bank, thread := write(bank))
    fail("readback", 3)
    reconcile(bank, thread, finding)
    assert (outcomes(review)[-1], "cannot confirm" in told(bank, thread)) == ("mismatch", True)
    assert bank.review(write(bank)).approvals_needed == 2
