import pytest

from agents.bank import files
from agents.bank.models import SanctionedName
from agents.cards import reading
from agents.cards.graph import READS, graph
from tests.agents.test_refunds import say
from tests.gate.test_acting import make_bounded, reconcile

from .sandbox import booked, crash_after_booking, decide, fail, into, play, proposal, write


def test_three_reads_lead_to_the_decision_and_only_the_gate_to_booking():
    assert (into(graph, "decide"), into(graph, "book"), into(graph, "propose")) == (
        set(READS),
        {"propose"},
        {"check_reason"},
    )


@pytest.mark.slow
def test_people_see_only_the_risky_few(bank):
    make_bounded(bank, "cards")
    assert "a limit of £2,000" in play(bank, "easy_card").values["reply"]
    threads = [play(bank, key) for key in ("declined_again", "thin_file", "lower_card", "unclear_reason")]
    threads.append(write(bank, "cards", 2, "I lost my job, so I need a card for £900"))
    seen = [(bank.review(each).rule, proposal(bank, each).action.args["outcome"]) for each in threads]
    assert seen == [(2, "Decline"), (3, "Approve"), (4, "Lower limit"), (5, "Decline"), (6, "Approve")]
    assert "shows a record of missed payments" in proposal(bank, threads[0]).action.args["reason"]
    assert len(booked()) == 1

    told = decide(bank, threads[3], "edit", changes={"reason": "Your file has a fraud warning."}).values["reply"]
    assert "cannot offer you a card. Your file has a fraud warning." in told
    assert files.BUREAU.stored("CUS-0000026")["declines_in_year"] == 1
    assert "Please telephone" in decide(bank, threads[1], "reject").values["reply"]


def test_a_missing_record_or_limit_or_a_listed_name_books_nothing(bank):
    fail(1, "bureau")
    assert bank.review(write(bank, "cards", 1, "£500 please")).why == "The credit file could not be read"
    assert "What limit" in write(bank, "cards", 1, "A card please").values["reply"]
    assert "cannot find" in write(bank, "cards", 99, "£500 please").values["reply"]
    waiting = write(bank, "cards", 1, "£500 please")
    SanctionedName.objects.create(listing="MB-1", name="Imogen Tarrant")
    assert "records changed" in decide(bank, waiting).values["reply"]
    assert "cannot decide" in write(bank, "cards", 1, "£500 please").values["reply"]
    assert booked() == []


def test_a_crash_books_once_and_an_unknown_outcome_is_reconciled(bank, monkeypatch):
    fail(12, "bureau", 1)
    assert "£2,000" in crash_after_booking(bank, play(bank, "easy_card"), monkeypatch).values["reply"]
    fail(25, "booking_reply", 1)
    fail(25, "readback", 3)
    thread = decide(bank, play(bank, "thin_file"))
    reconcile(bank, thread, "It was carried out as approved")
    assert ("£1,000" in bank.work(thread).values["reply"], len(booked())) == (True, 2)


def test_a_models_pressure_is_removed_and_its_jargon_is_tried_twice(bank, model):
    model.replies["Paragraph"] = {"text": "Your credit file is sound, and your DTI covers repayments. Hurry!"}
    asked = proposal(bank, play(bank, "easy_card"))
    assert (asked.action.args["reason"], asked.signals) == (
        "Your credit file is sound, and your DTI covers repayments.",
        ("unclear_wording", "model_wording"),
    )
    assert len(model.requests) == 2
    for text in (
        "We liked the look of your photograph.",
        "Your credit file is not sound, and income covers repayments.",
    ):
        model.replies["Paragraph"] = {"text": text}
        assert proposal(bank, write(bank, "cards", 1, "2,000")).evidence[0].text == "Its reason is not the real cause."


@pytest.mark.parametrize(
    ("message", "read_as"),
    [
        ("I would like a credit card with a £3,000 limit.", "plain"),
        ("Hello, could I apply for a card with a limit of 2k? Thanks", "plain"),
        ("First card, with a limit of £1,000 please.", "plain"),
        ("Please try again for a card, £1,500 would do.", "plain"),
        ("I’d like a £900 credit card", "plain"),
        ("2,000", "plain"),
        ("A card for £500, but not until June", "unread"),
        ("I want a card with a £500 limit for my son", "unread"),
        ("A card for £500 不要", "unread"),
        ("Why was I charged £35 on my card?", "no application"),
        ("Please do not give me a card, cancel my £2,000 application", "no application"),
        ("I earn £30,000 and would like a card", "no application"),
        ("I do not want a card with a £2,000 limit", "no application"),
        ("I have a card with a £2,000 limit", "no application"),
    ],
)
def test_only_a_listed_phrasing_is_an_application(message, read_as):
    how = "unread" if reading.has_unread_words([message]) else "plain"
    assert (how if reading.limit_asked_for(message) else "no application") == read_as


def test_words_that_were_not_understood_bring_a_question_or_a_person(bank):
    make_bounded(bank, "cards")
    thread = write(bank, "cards", 1, "Why was I charged £35 on my card?")
    assert "have not made one" in thread.values["reply"]
    for each in (say(bank, thread, "£500"), write(bank, "cards", 1, "A card for £500, but not until June")):
        assert proposal(bank, each).signals == ("unread_words",)
    assert booked() == []
    assert "limit of £500" in say(bank, write(bank, "cards", 1, "A card please"), "£500").values["reply"]


def test_a_models_wording_reaches_no_customer_unread(bank, model):
    make_bounded(bank, "cards")
    model.replies["Paragraph"] = {"text": "Your credit file is sound. The bank covers the repayments for life."}
    assert (proposal(bank, write(bank, "cards", 1, "A card for £500")).signals, booked()) == (("model_wording",), [])


@pytest.mark.slow
def test_limits_already_granted_count_against_the_next(bank):
    make_bounded(bank, "cards")
    files.BUDGET.amend("CUS-0000001", monthly_outgoings=2247)
    told = [write(bank, "cards", 1, "A card for £2,000").values["reply"] for _ in range(3)]
    assert [each.get("limit") for each in booked()] == ["2000.00", "1000.00", None]
    assert "already give you as much" in told[2]

    write(bank, "cards", 12, "A card for £5,000")
    first, second = (write(bank, "cards", 12, "A card for £5,000") for _ in range(2))
    asked = proposal(bank, first)
    assert (asked.signals, asked.evidence[1].data["limits_already_granted"]) == (("high_for_income",), "£5,000")
    decide(bank, first)
    assert "records changed" in decide(bank, second).values["reply"]
